kerncache_require(libarchive)
kerncache_folder(
  SOURCES cli_transfer.c export.c import.c keygen.c pack.c unpack.c
  USES client/cli
  LIBRARIES PkgConfig::libarchive)
