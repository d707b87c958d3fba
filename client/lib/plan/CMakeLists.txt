kerncache_folder(
  SOURCES environment.c plan.c planner.c relocate.c
  USES proto toolchain)
