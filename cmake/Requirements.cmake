# What the build needs from its host. docs/install.md has the same table, and a test compares them.
find_package(PkgConfig)
find_package(Threads REQUIRED)

# Each row: what is sought, its oldest version, and its package on Debian and on Enterprise Linux.
set(KERNCACHE_REQUIREMENTS
    "pkg-config       -      pkg-config            pkgconf-pkg-config"
    "protoc-c         -      protobuf-c-compiler   protobuf-c-compiler"
    "libuv            1.40   libuv1-dev            libuv-devel"
    "sqlite3          3.26   libsqlite3-dev        sqlite-devel"
    "libsodium        1.0.18 libsodium-dev         libsodium-devel"
    "libseccomp       2.5    libseccomp-dev        libseccomp-devel"
    "jansson          2.13   libjansson-dev        jansson-devel"
    "libprotobuf-c    1.3.3  libprotobuf-c-dev     protobuf-c-devel"
    "libarchive       3.4.3  libarchive-dev        libarchive-devel"
    "libacl           2.2.53 libacl1-dev           libacl-devel"
    "uthash.h         2.1    uthash-dev            uthash-devel"
    "dlpack/dlpack.h  0.6    libdlpack-dev         -"
    "linux/ioprio.h   5.15   linux-libc-dev        kernel-headers"
    "libcurl          7.74   libcurl4-openssl-dev  libcurl-devel"
    "hiredis          0.14   libhiredis-dev        hiredis-devel"
    "libsystemd       239    libsystemd-dev        systemd-devel"
    "criterion        2.4    libcriterion-dev      -")

# Sets `version` from the header's own macro, where it has one that tells.
function(kerncache_header_version header folder)
  set(version "" PARENT_SCOPE)
  file(STRINGS ${folder}/${header} line REGEX "^#define (UTHASH|DLPACK)_VERSION ")
  if(line MATCHES "UTHASH_VERSION ([0-9.]+)")
    set(version ${CMAKE_MATCH_1} PARENT_SCOPE)
  elseif(line MATCHES "DLPACK_VERSION 0?([0-9])0") # 0.6 is 60. From 1.0 on, the macro is gone.
    set(version 0.${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

# Sets `found`, and `version` if that is known. A library also becomes the target PkgConfig::NAME.
function(kerncache_seek name oldest)
  set(version "")
  if(name STREQUAL pkg-config)
    set(found ${PKG_CONFIG_FOUND})
  elseif(name STREQUAL protoc-c)
    find_program(PROTOC_C protoc-c)
    set(found ${PROTOC_C})
  elseif(name MATCHES "([a-z]+)\\.h$")
    string(TOUPPER ${CMAKE_MATCH_1}_INCLUDE_DIR variable)
    find_path(${variable} ${name})
    set(found ${${variable}})
    if(found)
      kerncache_header_version(${name} ${found})
    endif()
  elseif(PKG_CONFIG_FOUND)
    execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --modversion ${name} OUTPUT_VARIABLE version
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${name}>=${oldest})
    set(found ${${name}_FOUND})
  else()
    set(found NO)
  endif()
  set(found ${found} PARENT_SCOPE)
  set(version "${version}" PARENT_SCOPE)
endfunction()

# kerncache_lacking(VARIABLE NAME...): a line for each of these that is missing or too old.
function(kerncache_lacking variable)
  set(lines "")
  foreach(row ${KERNCACHE_REQUIREMENTS})
    separate_arguments(row UNIX_COMMAND ${row})
    list(POP_FRONT row name oldest debian enterprise)
    if(NOT name IN_LIST ARGN)
      continue()
    endif()
    kerncache_seek(${name} ${oldest})
    if(version AND version VERSION_LESS oldest)
      set(fault "${name} is at ${version}, and must be ${oldest} or later")
    elseif(NOT found AND oldest STREQUAL -)
      set(fault "${name} is missing")
    elseif(NOT found)
      set(fault "${name} ${oldest} or later is missing")
    else()
      continue()
    endif()
    if(enterprise STREQUAL -)
      set(enterprise "build it from its source")
    endif()
    string(APPEND lines "\n  ${fault} (Debian, Ubuntu: ${debian}; RHEL: ${enterprise})")
  endforeach()
  set(${variable} "${lines}" PARENT_SCOPE)
endfunction()

function(kerncache_require)
  kerncache_lacking(lines ${ARGN})
  if(lines)
    message(FATAL_ERROR "kerncache cannot be built:${lines}\nSee docs/install.md.")
  endif()
endfunction()

# kerncache_feature(OPTION DESCRIPTION NAME...): AUTO builds it where its libraries are, and ON
# insists. Sets OPTION to ON or OFF for the caller.
function(kerncache_feature option description)
  set(${option} AUTO CACHE STRING "${description}: ON, OFF or AUTO")
  string(TOUPPER "${${option}}" wish)
  if(wish STREQUAL AUTO)
    kerncache_lacking(lines ${ARGN})
    set(wish ON)
    if(lines)
      message(WARNING "Left out: ${description}${lines}\n-D${option}=OFF confirms that.")
      set(wish OFF)
    endif()
  elseif(wish)
    kerncache_require(${ARGN})
  endif()
  set(${option} ${wish} PARENT_SCOPE)
endfunction()

kerncache_require(pkg-config protoc-c libuv sqlite3 libsodium libseccomp jansson libprotobuf-c
                  libarchive libacl uthash.h dlpack/dlpack.h linux/ioprio.h)
include_directories(SYSTEM ${UTHASH_INCLUDE_DIR})

include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(closefrom unistd.h KERNCACHE_HAS_GLIBC_2_34)
if(NOT KERNCACHE_HAS_GLIBC_2_34)
  check_symbol_exists(statx "fcntl.h;sys/stat.h" KERNCACHE_HAS_GLIBC_2_28)
  if(NOT KERNCACHE_HAS_GLIBC_2_28)
    message(FATAL_ERROR "kerncache cannot be built: it needs glibc 2.28 or later")
  endif()
  add_compile_options("SHELL:-include base/old_glibc.h")
endif()
