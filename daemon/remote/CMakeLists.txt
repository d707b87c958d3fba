pkg_check_modules(remote_libraries IMPORTED_TARGET GLOBAL libcurl>=7.75 hiredis)
option(KERNCACHE_REMOTE "Remote stores, which need libcurl and hiredis" ${remote_libraries_FOUND})
if(NOT KERNCACHE_REMOTE)
  kerncache_folder(SOURCES off.c USES daemon/store)
  return()
endif()
if(NOT remote_libraries_FOUND)
  message(FATAL_ERROR "KERNCACHE_REMOTE needs libcurl 7.75 or later, and hiredis")
endif()

kerncache_folder(
  SOURCES cluster.c cluster_lease.c credentials.c fetch.c http.c lease_watch.c lookup.c redis.c
          remote_conn.c remote_index.c remote_store.c remote_url.c resp.c upload.c
  USES daemon/store
  LIBRARIES PkgConfig::remote_libraries)
