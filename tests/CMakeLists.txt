kerncache_require(criterion)

# A Criterion program: kerncache_unit_tests(NAME SOURCES file... LIBRARIES library...)
function(kerncache_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${given_SOURCES})
  target_link_libraries(${name} PRIVATE PkgConfig::criterion ${given_LIBRARIES})
  # Nothing refers to the sections that list the tests.
  target_link_options(${name} PRIVATE -Wl,--no-gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # With tests side by side, Criterion itself can leak a record of their timeouts.
  add_test(NAME ${name} COMMAND ${name} --jobs=1)
  # Without abort_on_error, a leak report leaves a Criterion run green.
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(integration)
add_subdirectory(library)
add_subdirectory(reliability)
add_subdirectory(sharing)
add_subdirectory(unit/access)
add_subdirectory(unit/cli)
add_subdirectory(unit/cluster)
add_subdirectory(unit/core)
add_subdirectory(unit/kernel)
add_subdirectory(unit/launcher)
add_subdirectory(unit/scheduler)
