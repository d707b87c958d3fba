get_property(supported GLOBAL PROPERTY KERNCACHE_SYSTEMD)
if(NOT supported)
  return()
endif()

install(DIRECTORY system user DESTINATION lib/systemd)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME kerncache.conf)
install(FILES apparmor-profile DESTINATION share/kerncache/apparmor RENAME kerncached)
