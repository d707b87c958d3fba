kerncache_folder(
  SOURCES dlpack.c dtype.c encode.c validate.c
  USES kernel-tools/common)
target_include_directories(kernel-tools-tensor SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
