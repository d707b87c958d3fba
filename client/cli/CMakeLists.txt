kerncache_folder(
  SOURCES build.c cli.c journal_folder.c json.c run.c run_compilers.c run_env.c run_supervisor.c
          signal_witness.c status_line.c
  USES base/json client/launcher kernel-tools/request
  LIBRARIES PkgConfig::jansson)
set_source_files_properties(run.c PROPERTIES COMPILE_DEFINITIONS
                            KERNCACHE_PYTHON_PACKAGE="${KERNCACHE_PYTHON_PACKAGE}")

add_executable(kerncache main.c)
target_link_libraries(kerncache PRIVATE client-cli)
if(KERNCACHE_STATIC_FRONT)
  # Each archive must follow the code that needs it, and come before the shared library.
  target_link_libraries(kerncache PRIVATE client-launcher client-preload kernel-tools-request
                        kernel-tools-common client-lib-api client-lib-check client-lib-plan legacy
                        toolchain client-lib-transport proto base-json base)
  foreach(name jansson protobuf-c sodium)
    find_library(${name}_ARCHIVE lib${name}.a)
    if(${name}_ARCHIVE)
      target_link_libraries(kerncache PRIVATE ${${name}_ARCHIVE})
    endif()
  endforeach()
endif()
install(TARGETS kerncache DESTINATION bin)

add_subdirectory(bundle)
add_subdirectory(kernel)
add_subdirectory(report)
add_subdirectory(tools)
