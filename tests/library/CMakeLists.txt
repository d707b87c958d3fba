# The shared library as a user's program sees it, against the real daemon.
kerncache_unit_tests(library . libkerncache base Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(library PRIVATE KERNCACHED="$<TARGET_FILE:kerncached>")
add_dependencies(library kerncached kerncache-runner)
