kerncache_folder(
  SOURCES cgroup.c estimate.c inherited_limits.c job.c relation.c nesting.c origin.c pool.c queue.c
          request.c worker.c
  USES daemon/history daemon/remote toolchain)
