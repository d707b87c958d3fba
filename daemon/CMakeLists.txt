add_subdirectory(core)
add_subdirectory(access)
add_subdirectory(store)
add_subdirectory(history)
add_subdirectory(remote)
add_subdirectory(home)
add_subdirectory(scheduler)
add_subdirectory(admin)
add_subdirectory(server)
kerncache_folder(
  SOURCES configuration.c daemon.c detach.c folder_choice.c
  USES daemon/server daemon/home)

add_executable(kerncached main.c)
target_link_libraries(kerncached PRIVATE daemon)
install(TARGETS kerncached DESTINATION bin)
