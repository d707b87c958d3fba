kerncache_folder(
  SOURCES misses.c request_diff.c request_fields.c timeline.c why.c
  USES daemon/store)
