kerncache_folder(
  SOURCES environment.c plan.c relocate.c
  USES client/lib/toolchain)
