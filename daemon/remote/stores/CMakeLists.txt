kerncache_folder(
  SOURCES credentials.c http.c redis.c remote_conn.c remote_store.c remote_url.c resp.c
  USES daemon/core
  LIBRARIES PkgConfig::remote_libraries)
