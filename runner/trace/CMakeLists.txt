kerncache_folder(
  SOURCES program.c special.c syscalls.c trace.c tracee.c tracer.c tracer_ptrace.c tracer_seccomp.c
  USES runner/process)
