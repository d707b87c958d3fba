# libkerncache-kernel, and its commands in kerncache-tools.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

kerncache_sources(sources common link externs tensor trace)
add_library(kernel-objects OBJECT ${sources})
target_include_directories(kernel-objects SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(kernel-objects PUBLIC base PkgConfig::jansson Threads::Threads
                      ${CMAKE_DL_LIBS})

add_library(kerncache-kernel SHARED)
target_link_libraries(kerncache-kernel PRIVATE kernel-objects)
target_link_options(kerncache-kernel PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(kerncache-kernel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

kerncache_sources(commands cli)
target_sources(kerncache-tools PRIVATE ${commands})
target_link_libraries(kerncache-tools PRIVATE kernel-objects)

# Kernels that are built with scopes include these from PREFIX/include, in a build tree too.
set(headers ${PROJECT_SOURCE_DIR}/client/include/kerncache)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${headers} ${PROJECT_BINARY_DIR}/include/kerncache SYMBOLIC)
