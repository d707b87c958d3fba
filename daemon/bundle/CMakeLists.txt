kerncache_sources(sources .)
target_sources(daemon PRIVATE ${sources})
