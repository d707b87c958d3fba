# The Python package, which `kerncache run` lends to Pythons that lack it.
kerncache_folder(USES base)
add_executable(kerncache-trampoline trampoline.c)
target_link_libraries(kerncache-trampoline PRIVATE client-python)
set_target_properties(kerncache-trampoline PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(SKBUILD)
  # In a wheel the whole installation lies inside the package, as kerncache/_prefix.
  set(package ..)
  install(PROGRAMS $<TARGET_FILE:kerncache-trampoline> DESTINATION ${SKBUILD_SCRIPTS_DIR}
          RENAME kerncache)
  install(FILES kerncache.pth DESTINATION ${SKBUILD_PLATLIB_DIR})
else()
  set(package ${KERNCACHE_HELPER_DIR}/python/kerncache)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${KERNCACHE_HELPER_DIR}/python)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kerncache ${PROJECT_BINARY_DIR}/${package} SYMBOLIC)
  install(DIRECTORY kerncache/ DESTINATION ${package} PATTERN __pycache__ EXCLUDE)
endif()
set(KERNCACHE_PYTHON_PACKAGE ${package} PARENT_SCOPE)
