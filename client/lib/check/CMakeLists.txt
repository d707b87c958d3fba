kerncache_folder(
  SOURCES check.c check_rows.c dirfd_cache.c legacy.c
  USES client/lib/plan client/lib/transport legacy)
