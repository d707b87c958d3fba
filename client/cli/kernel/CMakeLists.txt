kerncache_folder(
  SOURCES externs.c link.c trace.c
  USES client/cli kernel-tools)
