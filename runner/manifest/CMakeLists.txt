kerncache_folder(
  SOURCES debug_paths.c effects.c file_times.c hidden_paths.c inputs.c names.c outputs.c
          permissions.c prefix_maps.c relocation.c rows.c sameness.c searches.c time_macros.c
          wrappers.c
  USES runner/exec toolchain)
