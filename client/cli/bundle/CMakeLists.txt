kerncache_require(libarchive)
kerncache_folder(
  SOURCES export.c import.c keygen.c pack.c transfer.c unpack.c
  USES client/cli
  LIBRARIES PkgConfig::libarchive)
