kerncache_folder(
  SOURCES capture.c command.c epoch.c process_tree.c workspace.c
  USES runner/trace)
