kerncache_folder(
  SOURCES ancestors.c connection.c connect.c start.c thread.c
  USES proto)
