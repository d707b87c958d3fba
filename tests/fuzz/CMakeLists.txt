# With clang and KERNCACHE_SANITIZE=fuzzer-no-link,...: a libFuzzer program for each fuzz_*.c.
# Other builds only compile them, so that the warnings and the linters cover them.
set(sources
    fuzz_arguments.c fuzz_bundle_file.c fuzz_bundle_members.c fuzz_bundle_remote.c fuzz_config.c
    fuzz_frame.c fuzz_journal.c fuzz_kernel_externs.c fuzz_kernel_link.c fuzz_kernel_trace.c
    fuzz_manifest.c fuzz_sources.c fuzz_text.c)
set(libraries daemon runner kernel-tools client-cli-bundle client-cli-report)
add_library(fuzz-objects OBJECT ${sources})
target_link_libraries(fuzz-objects PRIVATE ${libraries})
if(KERNCACHE_SANITIZE MATCHES fuzzer)
  add_custom_target(fuzzers)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
