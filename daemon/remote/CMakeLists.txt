target_sources(daemon PRIVATE off.c)
