kerncache_folder(
  SOURCES change.c completion.c detail.c doctor.c doctor_daemon.c doctor_programs.c gc.c
          human.c jobs.c ls.c screen.c selection.c show.c stats.c stop.c text_table.c tool.c
          top.c verify.c why.c
  USES client/cli/bundle client/cli/kernel)

add_executable(kerncache-tools main.c)
target_link_libraries(kerncache-tools PRIVATE client-cli-tools)
kerncache_helper(kerncache-tools)
