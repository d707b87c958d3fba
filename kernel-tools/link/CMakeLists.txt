kerncache_folder(
  SOURCES api.c describe.c emit.c group.c header.c hints.c library.c signature.c suffix.c
  USES kernel-tools/common)
