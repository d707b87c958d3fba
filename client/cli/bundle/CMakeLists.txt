kerncache_require(libarchive)
add_library(bundle-file STATIC pack.c unpack.c)
target_link_libraries(bundle-file PUBLIC proto PkgConfig::libarchive)

target_sources(kerncache-tools PRIVATE courier.c export.c import.c keygen.c)
target_link_libraries(kerncache-tools PRIVATE bundle-file)
