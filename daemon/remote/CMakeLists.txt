kerncache_feature(KERNCACHE_REMOTE "Remote stores" libcurl hiredis)
if(NOT KERNCACHE_REMOTE)
  kerncache_folder(SOURCES off.c USES daemon/store)
  return()
endif()
pkg_check_modules(remote_libraries REQUIRED IMPORTED_TARGET GLOBAL libcurl hiredis)

add_subdirectory(stores)
kerncache_folder(
  SOURCES background.c cluster.c cluster_lease.c download.c lease_watch.c lookup.c pieces.c
          prefetch.c remote_entry.c remote_index.c sources.c trail.c upload.c withdraw.c withdrawals.c
  USES daemon/remote/stores daemon/store)
