kerncache_folder(
  SOURCES api.c chrome.c model.c pair.c parse.c summary.c
  USES kernel-tools/common)
