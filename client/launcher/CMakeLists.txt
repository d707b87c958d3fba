kerncache_folder(
  SOURCES deliver.c describe.c messages.c foreground.c launcher.c command_line.c links.c resolve.c
          generated.c older_key.c response.c sharing.c streams.c variables.c
  USES client/lib/api client/preload)

# The folder of links. A wheel cannot hold links, and gets copies of a small program instead.
add_executable(kerncache-link link_program.c)
target_link_libraries(kerncache-link PRIVATE base)
set_target_properties(kerncache-link PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(links ${KERNCACHE_HELPER_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${links})
foreach(name ${KERNCACHE_COMPILER_NAMES})
  file(CREATE_LINK ../../../bin/kerncache ${PROJECT_BINARY_DIR}/${links}/${name} SYMBOLIC)
  if(SKBUILD)
    install(PROGRAMS $<TARGET_FILE:kerncache-link> DESTINATION ${links} RENAME ${name})
  endif()
endforeach()
if(NOT SKBUILD)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${links} DESTINATION ${KERNCACHE_HELPER_DIR})
endif()
