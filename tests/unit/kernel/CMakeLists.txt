kerncache_unit_tests(unit-kernel
  SOURCES externs.c json.c link.c tensor.c trace.c
  LIBRARIES kernel-tools)
