kerncache_folder(
  SOURCES amd_gpus.c environment.c plan.c planner.c relocate.c
  USES proto toolchain)
