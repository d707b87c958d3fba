kerncache_folder(
  SOURCES config_file.c counters.c log.c loop_channel.c pause_point.c settings.c state_machine.c
          thread_job.c
  USES proto
  LIBRARIES PkgConfig::libuv)

# A wheel serves one user, and should not depend on the build machine's libsystemd.
if(SKBUILD)
  set(KERNCACHE_SYSTEMD OFF)
else()
  kerncache_feature(KERNCACHE_SYSTEMD "The systemd service, and its packages" libsystemd)
endif()
if(KERNCACHE_SYSTEMD)
  target_sources(daemon-core PRIVATE service_systemd.c)
  target_link_libraries(daemon-core PUBLIC PkgConfig::libsystemd)
else()
  target_sources(daemon-core PRIVATE service_off.c)
endif()
set_property(GLOBAL PROPERTY KERNCACHE_SYSTEMD ${KERNCACHE_SYSTEMD})
