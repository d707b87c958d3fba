kerncache_folder(
  SOURCES arguments.c compiler.c
  USES proto)
