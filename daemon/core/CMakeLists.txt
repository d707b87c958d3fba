kerncache_require(libuv inih)
kerncache_folder(
  SOURCES config_file.c counters.c log.c loop_channel.c pause_point.c settings.c state_machine.c
          thread_job.c
  USES proto
  LIBRARIES PkgConfig::libuv PkgConfig::inih)

# A wheel serves one user, and should not depend on the build machine's libsystemd.
if(NOT SKBUILD)
  pkg_check_modules(libsystemd IMPORTED_TARGET GLOBAL libsystemd)
endif()
include(CMakeDependentOption)
cmake_dependent_option(KERNCACHE_SYSTEMD "Socket activation, readiness and the journal" ON
                       libsystemd_FOUND OFF)
if(KERNCACHE_SYSTEMD)
  target_sources(daemon-core PRIVATE service_systemd.c)
  target_link_libraries(daemon-core PUBLIC PkgConfig::libsystemd)
else()
  target_sources(daemon-core PRIVATE service_off.c)
endif()
set_property(GLOBAL PROPERTY KERNCACHE_SYSTEMD ${KERNCACHE_SYSTEMD})
