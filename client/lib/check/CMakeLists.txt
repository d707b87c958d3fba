kerncache_folder(
  SOURCES check.c check_aliases.c check_rows.c check_variables.c dirfd_cache.c legacy.c
          legacy_paths.c placement.c
  USES client/lib/plan client/lib/transport legacy)
