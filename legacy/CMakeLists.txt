kerncache_folder(
  SOURCES marks.c
  USES proto toolchain)
