# A folder of its own, so that the programs that write no JSON do not link Jansson.
kerncache_folder(SOURCES lossy.c USES base LIBRARIES PkgConfig::jansson)
