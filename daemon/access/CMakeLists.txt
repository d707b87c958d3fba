kerncache_folder(
  SOURCES access.c accounts.c policy.c sandbox_probe.c
  USES daemon/core)
