add_executable(bench-client bench_client.c)
target_link_libraries(bench-client PRIVATE client-lib-api)
set_target_properties(bench-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
