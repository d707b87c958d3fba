# Each source folder is one target, and names the folders that it may include.
#
#     kerncache_folder(SOURCES file... [USES folder...] [LIBRARIES library...])
#
# The target of daemon/store is daemon-store. A folder may also include whatever its USES may. They
# must have been added before it, so no cycle can be written down. The result goes to layers.txt in
# the build folder, against which scripts/check-layers holds every #include.
file(WRITE ${PROJECT_BINARY_DIR}/layers.txt "")

function(kerncache_folder)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" "SOURCES;USES;LIBRARIES")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / - target ${folder})
  if(given_SOURCES)
    add_library(${target} STATIC ${given_SOURCES})
    set(visibility PUBLIC)
  else()
    add_library(${target} INTERFACE)
    set(visibility INTERFACE)
  endif()

  set(allowed ${folder})
  foreach(used ${given_USES})
    string(REPLACE / - used_target ${used})
    if(NOT TARGET ${used_target})
      message(FATAL_ERROR "${folder} uses ${used}, which is not added before it")
    endif()
    target_link_libraries(${target} ${visibility} ${used_target})
    get_target_property(below ${used_target} KERNCACHE_ALLOWED)
    list(APPEND allowed ${below})
  endforeach()
  target_link_libraries(${target} ${visibility} ${given_LIBRARIES})

  list(REMOVE_DUPLICATES allowed)
  set_target_properties(${target} PROPERTIES KERNCACHE_ALLOWED "${allowed}")
  list(JOIN allowed " " row)
  file(APPEND ${PROJECT_BINARY_DIR}/layers.txt "${row}\n")
endfunction()
