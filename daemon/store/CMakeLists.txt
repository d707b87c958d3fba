kerncache_require(sqlite3 libacl)
kerncache_folder(
  SOURCES awaited_job.c cache_dir.c catalog.c copy_up.c db.c disk_usage.c entry.c entry_cache.c entry_folder.c evict.c
          eviction_policy.c eviction_round.c holds.c host_folders.c import.c index.c index_call.c index_file.c
          lower_store.c memo.c publish.c query.c receiver.c room.c schema.c scope_folder.c store.c sweep.c trust.c
  USES daemon/access legacy
  LIBRARIES PkgConfig::sqlite3 PkgConfig::libacl)
