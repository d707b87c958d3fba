kerncache_folder(
  SOURCES bundle_reader.c call.c change.c export.c health.c hooks.c import.c inspect.c jobs.c list.c
          stats.c stop.c timeline.c transfer.c why.c withdraw.c
  USES daemon/home daemon/scheduler)
if(KERNCACHE_REMOTE)
  target_sources(daemon-admin PRIVATE stores.c)
else()
  target_sources(daemon-admin PRIVATE stores_off.c)
endif()
