kerncache_folder(
  SOURCES effects.c file_times.c hidden_paths.c inputs.c outputs.c permissions.c relocation.c rows.c
          sameness.c searches.c time_macros.c
          wrappers.c
  USES runner/exec toolchain)
