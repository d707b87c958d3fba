kerncache_folder(
  SOURCES acquire.c call.c client.c exchange.c job.c lease.c load.c local_build.c module.c nvrtc.c
          receipt.c record.c request.c request_plan.c result.c
  USES client/lib/check client/include)
