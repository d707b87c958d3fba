kerncache_folder(
  SOURCES accounts.c changes.c inherited.c outside.c processes.c program.c registers.c
          signal_guard.c special.c syscall_filter.c syscall_table.c syscalls.c trace.c tracee.c
          tracer.c tracer_ptrace.c tracer_seccomp.c watch.c writer_mark.c
  USES runner/process toolchain)
