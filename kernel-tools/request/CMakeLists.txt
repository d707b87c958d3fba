kerncache_folder(
  SOURCES api.c profile.c
  USES kernel-tools/common)
