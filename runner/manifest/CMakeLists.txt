kerncache_folder(
  SOURCES inputs.c outputs.c relocation.c rows.c searches.c time_macros.c
  USES runner/exec)
