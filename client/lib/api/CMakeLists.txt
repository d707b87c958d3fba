kerncache_folder(
  SOURCES call.c client.c exchange.c job.c lease.c load.c module.c local_build.c request.c result.c
  USES client/lib/check client/include)
