kerncache_sources(sources base)
add_library(base STATIC ${sources})
