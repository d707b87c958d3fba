# Manual pages and shell completion, made from the tables of commands, settings and variables.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Manual pages and completion are left out: their generator cannot run here")
  return()
endif()

kerncache_folder(
  SOURCES bash.c manual.c markdown.c tables.c zsh_fish.c
  USES daemon/core client/cli)
add_executable(generate-docs main.c)
target_link_libraries(generate-docs PRIVATE tools-gendocs)
set_target_properties(generate-docs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# generate(FILE FORMAT ARGUMENT [DEPENDENCY]) makes and installs FILE, a path below the prefix.
function(generate file format argument)
  get_filename_component(folder ${file} DIRECTORY)
  set(output ${PROJECT_BINARY_DIR}/${file})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${output} COMMAND generate-docs ${format} ${argument} ${output}
                     DEPENDS generate-docs ${ARGN} VERBATIM)
  install(FILES ${output} DESTINATION ${folder})
  set(outputs ${outputs} ${output} PARENT_SCOPE)
endfunction()

set(outputs)
foreach(page kerncache.1 kerncached.8 kerncached.conf.5)
  string(REGEX MATCH "[0-9]$" section ${page})
  set(template ${PROJECT_SOURCE_DIR}/docs/man/${page}.in)
  generate(share/man/man${section}/${page} man ${template} ${template})
endforeach()
foreach(program kerncache kerncached)
  generate(share/bash-completion/completions/${program} bash ${program})
  generate(share/zsh/site-functions/_${program} zsh ${program})
  generate(share/fish/vendor_completions.d/${program}.fish fish ${program})
endforeach()

# The checkout has a copy of this page, and a test compares the two.
set(page ${PROJECT_BINARY_DIR}/docs/variables.md)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/docs)
add_custom_command(OUTPUT ${page} COMMAND generate-docs markdown variables ${page}
                   DEPENDS generate-docs VERBATIM)
add_custom_target(manuals ALL DEPENDS ${outputs} ${page})
