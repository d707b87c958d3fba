kerncache_unit_tests(unit-launcher . cli)
# Nothing refers to the sections that list Criterion's tests.
target_link_options(unit-launcher PRIVATE -Wl,--no-gc-sections)
