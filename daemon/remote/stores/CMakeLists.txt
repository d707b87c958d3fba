kerncache_folder(
  SOURCES abandon.c aws_files.c backoff.c credentials.c folder_process.c folder_store.c http.c
          key_command.c key_renewer.c login_file.c probe.c redis.c remote_conn.c remote_store.c
          remote_tls.c remote_url.c resp.c s3_endpoint.c sigv4.c url_parts.c
  USES base/json base/shared_folder daemon/core
  LIBRARIES PkgConfig::remote_libraries)

add_executable(kerncache-folder folder_main.c)
target_link_libraries(kerncache-folder PRIVATE base-shared_folder)
kerncache_helper(kerncache-folder)
