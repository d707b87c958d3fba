if(TARGET fuzz_bundle_file)
  target_link_libraries(fuzz_bundle_file PRIVATE bundle-file)
endif()
if(KERNCACHE_REMOTE)
  kerncache_unit_tests(unit-cluster . daemon bundle-file)
  # Nothing refers to the sections that list Criterion's tests.
  target_link_options(unit-cluster PRIVATE -Wl,--no-gc-sections)
endif()
