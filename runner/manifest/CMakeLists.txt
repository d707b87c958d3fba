kerncache_folder(
  SOURCES inputs.c macros.c outputs.c relocation.c relocation_scan.c rows.c searches.c
  USES runner/exec)
