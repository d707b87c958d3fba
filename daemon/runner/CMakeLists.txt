kerncache_require(libseccomp)
kerncache_sources(sources .)
list(FILTER sources EXCLUDE REGEX /main\\.c$)
add_library(runner STATIC ${sources})
target_link_libraries(runner PUBLIC proto PkgConfig::libseccomp)

add_executable(kerncache-runner main.c)
target_link_libraries(kerncache-runner PRIVATE runner)
kerncache_helper(kerncache-runner)
