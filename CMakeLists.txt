cmake_minimum_required(VERSION 3.20)
project(kerncache VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Compiles kernel modules once and serves them to every process on a GPU node")

option(KERNCACHE_TESTS "Build the tests, benchmarks and examples" OFF)
option(KERNCACHE_WERROR "Treat warnings as errors" OFF)
option(KERNCACHE_STATIC_FRONT "Link `kerncache` with static libraries where they exist, for faster hits" ON)
set(KERNCACHE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(cmake/Compile.cmake)
include(cmake/Layers.cmake)

# From the bottom up: a folder uses only those before it.
add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(toolchain)
add_subdirectory(legacy)
add_subdirectory(runner)
add_subdirectory(daemon)
add_subdirectory(client/include)
add_subdirectory(client/lib)
add_subdirectory(kernel-tools)
add_subdirectory(client)
add_subdirectory(tools/gendocs)

include(cmake/Install.cmake)
add_subdirectory(conf)
add_subdirectory(systemd)
add_subdirectory(packaging)
if(KERNCACHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
