find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "dlpack/dlpack.h was not found: install libdlpack-dev, "
                      "or set DLPACK_INCLUDE_DIR")
endif()

kerncache_folder(
  SOURCES dlpack.c dtype.c encode.c validate.c
  USES kernel-tools/common)
target_include_directories(kernel-tools-tensor SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
