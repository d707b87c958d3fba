if(KERNCACHE_REMOTE)
  kerncache_folder(
    SOURCES home.c home_folder.c home_store.c upkeep.c
    USES daemon/remote)
else()
  kerncache_folder(SOURCES off.c USES daemon/remote)
endif()
