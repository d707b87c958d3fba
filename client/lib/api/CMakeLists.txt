kerncache_folder(
  SOURCES call.c client.c exchange.c job.c lease.c load.c module.c produce.c request.c result.c
  USES client/lib/check client/include)
