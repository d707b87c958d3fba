kerncache_unit_tests(unit-kernel . kernel)
# Nothing refers to the sections that list Criterion's tests.
target_link_options(unit-kernel PRIVATE -Wl,--no-gc-sections)
