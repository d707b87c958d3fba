kerncache_unit_tests(unit-launcher
  SOURCES line.c
  LIBRARIES client-launcher)
