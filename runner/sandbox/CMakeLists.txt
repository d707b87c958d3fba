kerncache_folder(
  SOURCES bubblewrap.c sandbox.c
  USES proto
  LIBRARIES PkgConfig::libseccomp)
