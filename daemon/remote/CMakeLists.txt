pkg_check_modules(remote_libraries IMPORTED_TARGET GLOBAL libcurl>=7.75 hiredis)
option(KERNCACHE_REMOTE "Remote stores, which need libcurl and hiredis" ${remote_libraries_FOUND})
if(NOT KERNCACHE_REMOTE)
  kerncache_folder(SOURCES off.c USES daemon/store)
  return()
endif()
if(NOT remote_libraries_FOUND)
  message(FATAL_ERROR "KERNCACHE_REMOTE needs libcurl 7.75 or later, and hiredis")
endif()

add_subdirectory(stores)
kerncache_folder(
  SOURCES background.c cluster.c cluster_lease.c download.c lease_watch.c lookup.c prefetch.c
          remote_entry.c remote_index.c sources.c trail.c upload.c withdraw.c withdrawals.c
  USES daemon/remote/stores daemon/store)
