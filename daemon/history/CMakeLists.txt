kerncache_folder(
  SOURCES difference.c misses.c request_diff.c timeline.c why.c
  USES daemon/store)
