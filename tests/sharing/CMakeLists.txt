add_executable(restricted restricted.c)
target_link_libraries(restricted PRIVATE PkgConfig::libseccomp)
add_executable(load-module load_module.c)
target_link_libraries(load-module PRIVATE client-lib-api)
set_target_properties(restricted load-module PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
