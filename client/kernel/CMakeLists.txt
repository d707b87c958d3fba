# libkerncache-kernel, and its commands in kerncache-tools.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "dlpack/dlpack.h was not found: install libdlpack-dev, "
                      "or set DLPACK_INCLUDE_DIR")
endif()

kerncache_sources(sources common externs link request tensor trace)
add_library(kernel-objects OBJECT ${sources})
target_include_directories(kernel-objects SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(kernel-objects PUBLIC proto PkgConfig::jansson)
add_library(kernel STATIC $<TARGET_OBJECTS:kernel-objects>)
target_link_libraries(kernel PUBLIC client PkgConfig::jansson)

add_library(kerncache-kernel SHARED $<TARGET_OBJECTS:kernel-objects>)
add_library(kerncache::kernel ALIAS kerncache-kernel)
target_link_libraries(kerncache-kernel PUBLIC libkerncache PRIVATE proto PkgConfig::jansson)
target_link_options(kerncache-kernel PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(kerncache-kernel PROPERTIES EXPORT_NAME kernel VERSION ${PROJECT_VERSION}
                      SOVERSION 0 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
install(TARGETS kerncache-kernel EXPORT kerncache-targets)
configure_file(kerncache-kernel.pc.in kerncache-kernel.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kerncache-kernel.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

kerncache_sources(commands cli)
target_sources(kerncache-tools PRIVATE ${commands})
target_link_libraries(kerncache-tools PRIVATE kernel)
target_sources(cli PRIVATE request/profile.c)

# A kernel with scopes finds its header in PREFIX/include, in a build tree too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/include/kerncache
     ${PROJECT_BINARY_DIR}/include/kerncache SYMBOLIC)
