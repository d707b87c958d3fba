kerncache_folder(
  SOURCES cgroup.c job.c memory_estimate.c offer.c outcome.c queue.c request.c resources.c
          schedule.c worker.c
  USES daemon/history daemon/remote)
