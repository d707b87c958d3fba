kerncache_unit_tests(unit-launcher
  SOURCES command_line.c
  LIBRARIES client-launcher)
