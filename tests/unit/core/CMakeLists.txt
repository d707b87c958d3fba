kerncache_unit_tests(unit-core . daemon runner)
