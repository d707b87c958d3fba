kerncache_unit_tests(unit-core
  SOURCES test_frame.c test_limits.c test_manifest.c test_text.c
  LIBRARIES daemon runner)
