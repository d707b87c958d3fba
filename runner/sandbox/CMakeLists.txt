kerncache_folder(
  SOURCES bubblewrap.c sandbox.c
  USES runner/process)
