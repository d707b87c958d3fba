# Debian's gcc, held to the sysroot in which packaging/wheel/sysroot.sh has put this file.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/machine machine)
if(NOT machine STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${machine})
endif()
set(CMAKE_C_COMPILER ${machine}-linux-gnu-gcc)
set(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")

# Even with --sysroot, gcc looks first at the glibc that lies beside itself. So its headers are
# named anew, and -B puts the sysroot's start files and libraries in front.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include OUTPUT_VARIABLE gcc_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_C_FLAGS_INIT
    "-nostdinc -isystem ${gcc_headers} -isystem =/usr/include \"-B${CMAKE_SYSROOT}/usr/lib64\"")
set(CMAKE_C_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2" CACHE STRING "As Debian builds its packages")

# The old libpthread also defines errno. With libc first, a program without threads does not load it.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--push-state,--no-as-needed -lc -Wl,--pop-state")
