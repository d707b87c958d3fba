kerncache_folder(
  SOURCES activity.c ancestors.c connection.c connect.c library_lock.c proc_stat.c silence.c
          silence_mark.c start.c thread.c
  USES proto)
