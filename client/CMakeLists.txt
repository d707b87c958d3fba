kerncache_require(jansson)
kerncache_sources(sources cli/tools)
add_executable(kerncache-tools cli/cli.c ${sources})
target_link_libraries(kerncache-tools PRIVATE base PkgConfig::jansson)
kerncache_helper(kerncache-tools)

# Each of these adds its own commands, libraries and files.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
