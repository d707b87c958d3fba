kerncache_require(sqlite3)
kerncache_folder(
  SOURCES cache_dir.c catalog.c db.c entry.c evict.c eviction_policy.c folders.c holds.c hot.c
          import.c index.c index_file.c memo.c publish.c schema.c scopes.c store.c sweep.c trust.c
          victims.c
  USES daemon/access
  LIBRARIES PkgConfig::sqlite3)
