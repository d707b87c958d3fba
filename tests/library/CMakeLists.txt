# The shared library as a user's program sees it, against the real daemon.
kerncache_unit_tests(library-tests
  SOURCES fixture.c test_groups.c test_modules.c
  LIBRARIES libkerncache base Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(library-tests PRIVATE KERNCACHED="$<TARGET_FILE:kerncached>")
add_dependencies(library-tests kerncached kerncache-runner)
