kerncache_unit_tests(unit-access
  SOURCES policy.c
  LIBRARIES daemon-access)
