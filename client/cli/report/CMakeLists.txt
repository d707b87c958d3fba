kerncache_folder(
  SOURCES advice.c history.c perfetto.c savings.c totals.c
  USES client/cli)
