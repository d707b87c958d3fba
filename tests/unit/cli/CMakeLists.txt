kerncache_unit_tests(unit-cli
  SOURCES human.c report.c why.c
  LIBRARIES daemon-history client-cli-tools)
