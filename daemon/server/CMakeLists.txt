kerncache_folder(
  SOURCES bind.c listener.c session.c tenants.c
  USES daemon/admin)
