kerncache_folder(
  SOURCES filter.c process_tree.c
  USES proto
  LIBRARIES PkgConfig::libseccomp)
