kerncache_require(criterion)

# A Criterion program made of every C file in a folder: kerncache_unit_tests(NAME FOLDER LIBRARY...)
function(kerncache_unit_tests name folder)
  kerncache_sources(sources ${folder})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE PkgConfig::criterion ${ARGN})
  # Nothing refers to the sections that list the tests.
  target_link_options(${name} PRIVATE -Wl,--no-gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # With tests side by side, Criterion itself can leak a record of their timeouts.
  add_test(NAME ${name} COMMAND ${name} --jobs=1)
  # Without abort_on_error, a leak report leaves a Criterion run green.
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

kerncache_add_parts(* unit/*)
