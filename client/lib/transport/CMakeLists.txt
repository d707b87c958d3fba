kerncache_folder(
  SOURCES ancestors.c connection.c connect.c library_lock.c start.c thread.c
  USES proto)
