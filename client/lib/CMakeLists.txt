add_subdirectory(transport)
add_subdirectory(plan)
add_subdirectory(check)
add_subdirectory(api)

# The programs link client-lib-api instead: each shared library costs a hit 0.1 ms to load.
add_library(libkerncache SHARED $<TARGET_OBJECTS:client-lib-api>)
add_library(kerncache::kerncache ALIAS libkerncache)
target_link_libraries(libkerncache PRIVATE client-lib-api)
target_include_directories(libkerncache INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Its threads and fork handlers would outlive a dlclose().
target_link_options(libkerncache PRIVATE -Wl,--exclude-libs,ALL,-z,nodelete)
set_target_properties(libkerncache PROPERTIES OUTPUT_NAME kerncache EXPORT_NAME kerncache
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS libkerncache EXPORT kerncache-targets)
