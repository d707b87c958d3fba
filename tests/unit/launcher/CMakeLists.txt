kerncache_unit_tests(unit-launcher
  SOURCES command_line.c movable.c
  LIBRARIES client-launcher)
