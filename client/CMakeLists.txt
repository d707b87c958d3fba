kerncache_require(jansson)

# The programs take the library's code statically: each shared library costs a hit 0.1 ms to load.
kerncache_sources(sources lib)
add_library(client-objects OBJECT ${sources})
target_link_libraries(client-objects PUBLIC proto)
add_library(client STATIC $<TARGET_OBJECTS:client-objects>)
target_link_libraries(client PUBLIC proto)

add_library(libkerncache SHARED $<TARGET_OBJECTS:client-objects>)
add_library(kerncache::kerncache ALIAS libkerncache)
target_link_libraries(libkerncache PRIVATE proto)
target_include_directories(libkerncache INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Its threads and fork handlers would outlive a dlclose().
target_link_options(libkerncache PRIVATE -Wl,--exclude-libs,ALL,-z,nodelete)
set_target_properties(libkerncache PROPERTIES OUTPUT_NAME kerncache EXPORT_NAME kerncache
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS libkerncache EXPORT kerncache-targets)
install(DIRECTORY include/kerncache TYPE INCLUDE)

kerncache_sources(sources cli cli/launcher)
list(FILTER sources EXCLUDE REGEX /cli/main\\.c$)
add_library(cli STATIC ${sources})
target_link_libraries(cli PUBLIC client PkgConfig::jansson)

add_executable(kerncache cli/main.c)
target_link_libraries(kerncache PRIVATE cli client proto)
if(KERNCACHE_STATIC_FRONT)
  foreach(name jansson protobuf-c sodium)
    find_library(${name}_ARCHIVE lib${name}.a)
    if(${name}_ARCHIVE)
      target_link_libraries(kerncache PRIVATE ${${name}_ARCHIVE})
    endif()
  endforeach()
endif()
install(TARGETS kerncache DESTINATION bin)

kerncache_sources(sources cli/tools)
add_executable(kerncache-tools ${sources})
target_link_libraries(kerncache-tools PRIVATE cli)
kerncache_helper(kerncache-tools)

# Each of these adds its own commands, libraries and files.
kerncache_add_parts(* cli/*)
