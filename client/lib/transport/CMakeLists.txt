kerncache_folder(
  SOURCES ancestors.c connection.c dial.c start.c thread.c
  USES proto)
