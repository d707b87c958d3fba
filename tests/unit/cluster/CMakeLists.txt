if(KERNCACHE_REMOTE)
  kerncache_unit_tests(unit-cluster
    SOURCES backoff.c file.c s3.c settings.c
    LIBRARIES daemon client-cli-bundle)
endif()
