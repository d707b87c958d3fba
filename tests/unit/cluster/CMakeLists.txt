if(KERNCACHE_REMOTE)
  kerncache_unit_tests(unit-cluster
    SOURCES file.c settings.c
    LIBRARIES daemon client-cli-bundle)
endif()
