add_executable(many-threads many_threads.c)
target_link_libraries(many-threads PRIVATE libkerncache Threads::Threads)
set_target_properties(many-threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
