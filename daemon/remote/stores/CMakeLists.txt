kerncache_folder(
  SOURCES abandon.c credentials.c folder_process.c folder_store.c http.c redis.c remote_conn.c
          remote_store.c remote_url.c resp.c
  USES base/shared_folder daemon/core
  LIBRARIES PkgConfig::remote_libraries)

add_executable(kerncache-folder folder_main.c)
target_link_libraries(kerncache-folder PRIVATE base-shared_folder)
kerncache_helper(kerncache-folder)
