kerncache_folder(
  SOURCES filter.c notify.c program.c ptrace.c special.c syscalls.c trace.c tracee.c tracer.c
  USES runner/sandbox)
