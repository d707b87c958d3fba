kerncache_folder(
  SOURCES lines.c output.c status.c
  USES base/json proto client/include
  # The tools call libkerncache through its public header alone.
  LIBRARIES PkgConfig::jansson client-lib-api)
