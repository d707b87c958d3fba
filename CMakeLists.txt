cmake_minimum_required(VERSION 3.20)
project(kerncache VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Compiles kernel modules once and serves them to every process on a GPU node")

option(KERNCACHE_TESTS "Build the tests, benchmarks and examples" OFF)
option(KERNCACHE_WERROR "Treat warnings as errors" OFF)
option(KERNCACHE_STATIC_FRONT "Link `kerncache` with static libraries where they exist, for faster hits" ON)
set(KERNCACHE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(cmake/Compile.cmake)

add_subdirectory(proto)
add_subdirectory(daemon)
add_subdirectory(client)
include(cmake/Install.cmake)
# Each of these adds its own files to the installation.
kerncache_add_parts(conf docs systemd)
if(KERNCACHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
