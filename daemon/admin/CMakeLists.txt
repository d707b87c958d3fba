kerncache_folder(
  SOURCES bundle_reader.c call.c change.c export.c health.c import.c inspect.c jobs.c list.c stats.c
          stop.c transfer.c
  USES daemon/scheduler)
