kerncache_folder(
  SOURCES lines.c output.c status.c
  USES proto client/include
  # The tools call libkerncache through its public header alone.
  LIBRARIES PkgConfig::jansson client-lib-api)
