kerncache_folder(
  SOURCES cgroup.c job.c memory_estimate.c queue.c request.c resources.c worker.c
  USES daemon/history daemon/remote toolchain)
