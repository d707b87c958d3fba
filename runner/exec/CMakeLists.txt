kerncache_folder(
  SOURCES capture.c command.c epoch.c workspace.c
  USES runner/sandbox runner/trace)
