kerncache_folder(
  SOURCES change.c completion.c detail.c doctor.c doctor_daemon.c doctor_frameworks.c
          doctor_programs.c doctor_stores.c entry_fields.c gc.c human.c jobs.c ls.c report.c screen.c
          selection.c show.c stats.c stop.c text_table.c tool.c top.c trim.c verify.c why.c withdraw.c
  USES base/shared_folder client/cli/bundle client/cli/kernel client/cli/report)
set_source_files_properties(doctor_frameworks.c PROPERTIES COMPILE_DEFINITIONS
                            KERNCACHE_PYTHON_PACKAGE="${KERNCACHE_PYTHON_PACKAGE}")

add_executable(kerncache-tools main.c)
target_link_libraries(kerncache-tools PRIVATE client-cli-tools)
kerncache_helper(kerncache-tools)
