kerncache_unit_tests(unit-cli . daemon)
target_sources(unit-cli PRIVATE ${PROJECT_SOURCE_DIR}/client/cli/tools/grid.c
                                ${PROJECT_SOURCE_DIR}/client/cli/tools/human.c)
# Nothing refers to the sections that list Criterion's tests.
target_link_options(unit-cli PRIVATE -Wl,--no-gc-sections)
