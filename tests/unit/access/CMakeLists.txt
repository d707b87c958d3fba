kerncache_unit_tests(unit-access . daemon)
# Nothing refers to the sections that list Criterion's tests.
target_link_options(unit-access PRIVATE -Wl,--no-gc-sections)
