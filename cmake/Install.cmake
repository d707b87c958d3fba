# What other projects' builds need to find the installed library.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kerncache)
install(EXPORT kerncache-targets NAMESPACE kerncache:: FILE kerncache-config.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(kerncache-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kerncache-config-version.cmake DESTINATION ${package_dir})

# Relative to the file itself, so that it holds for `cmake --install --prefix` too.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kerncache.pc.in kerncache.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kerncache.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC FILES_MATCHING PATTERN *.md PATTERN man EXCLUDE)

# The licences of the libraries that scripts/wheel and scripts/rpm link in.
if(KERNCACHE_BUNDLED_LICENSES)
  set(licenses ${CMAKE_INSTALL_DOCDIR})
  if(SKBUILD)
    set(licenses ${SKBUILD_METADATA_DIR}/licenses)
  endif()
  install(DIRECTORY ${KERNCACHE_BUNDLED_LICENSES}/ DESTINATION ${licenses}/bundled)
endif()
