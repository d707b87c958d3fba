add_subdirectory(common)
add_subdirectory(externs)
add_subdirectory(link)
add_subdirectory(tensor)
add_subdirectory(trace)
add_subdirectory(request)
kerncache_folder(
  USES kernel-tools/externs kernel-tools/link kernel-tools/request kernel-tools/tensor
       kernel-tools/trace)

add_library(kerncache-kernel SHARED)
foreach(folder common externs link request tensor trace)
  target_sources(kerncache-kernel PRIVATE $<TARGET_OBJECTS:kernel-tools-${folder}>)
endforeach()
add_library(kerncache::kernel ALIAS kerncache-kernel)
target_link_libraries(kerncache-kernel PUBLIC libkerncache PRIVATE base-json proto)
target_link_options(kerncache-kernel PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(kerncache-kernel PROPERTIES EXPORT_NAME kernel VERSION ${PROJECT_VERSION}
                      SOVERSION 0 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
install(TARGETS kerncache-kernel EXPORT kerncache-targets)
configure_file(kerncache-kernel.pc.in kerncache-kernel.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kerncache-kernel.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
