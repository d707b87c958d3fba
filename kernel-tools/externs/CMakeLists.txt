kerncache_folder(
  SOURCES api.c disassemble.c emit.c ir.c libdevice.c
  USES kernel-tools/common)
