kerncache_folder(
  SOURCES deliver.c describe.c routing.c foreground.c launcher.c command_line.c links.c resolve.c
          response.c streams.c variables.c
  USES client/lib/api)

# The folder of links. A wheel cannot hold links: there, links.c makes them for each user.
set(links ${KERNCACHE_HELPER_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${links})
foreach(name ${KERNCACHE_COMPILER_NAMES})
  file(CREATE_LINK ../../../bin/kerncache ${PROJECT_BINARY_DIR}/${links}/${name} SYMBOLIC)
endforeach()
if(NOT SKBUILD)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${links} DESTINATION ${KERNCACHE_HELPER_DIR})
endif()
