kerncache_folder(SOURCES layout.c objects.c trim.c url.c USES base)
