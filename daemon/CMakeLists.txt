kerncache_require(libuv sqlite3 inih)
kerncache_sources(sources . calls config pool server store)
list(FILTER sources EXCLUDE REGEX /main\\.c$)
add_library(daemon STATIC ${sources})
target_link_libraries(daemon PUBLIC proto PkgConfig::libuv PkgConfig::sqlite3 PkgConfig::inih)

add_executable(kerncached main.c)
target_link_libraries(kerncached PRIVATE daemon)
install(TARGETS kerncached DESTINATION bin)

# Each of these adds its own sources, libraries and files.
kerncache_add_parts(*)
