kerncache_require(libsodium)
kerncache_folder(
  SOURCES arena.c buf.c digest.c error.c file_info.c files.c host.c paths.c preload.c process.c
          resources.c signing.c staged_file.c text.c units.c user_namespace.c
  LIBRARIES PkgConfig::libsodium Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(json)
add_subdirectory(shared_folder)
