add_subdirectory(process)
add_subdirectory(sandbox)
add_subdirectory(trace)
add_subdirectory(exec)
add_subdirectory(manifest)
kerncache_folder(
  SOURCES probe.c shared_build.c
  USES runner/manifest)

add_executable(kerncache-runner main.c)
target_link_libraries(kerncache-runner PRIVATE runner)
kerncache_helper(kerncache-runner)
