kerncache_require(libprotobuf-c libsodium)
find_program(PROTOC_C protoc-c REQUIRED)

kerncache_sources(sources base)
add_library(base STATIC ${sources})

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB schemas CONFIGURE_DEPENDS *.proto)
kerncache_sources(sources .)
foreach(schema ${schemas})
  get_filename_component(name ${schema} NAME_WE)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
                     COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR} ${schema}
                     DEPENDS ${schemas} VERBATIM)
  list(APPEND sources ${generated}/${name}.pb-c.c)
endforeach()
add_library(proto STATIC ${sources})
target_include_directories(proto SYSTEM PUBLIC ${generated})
target_link_libraries(proto PUBLIC base PkgConfig::libprotobuf-c PkgConfig::libsodium
                                   Threads::Threads ${CMAKE_DL_LIBS})
