kerncache_unit_tests(unit-scheduler
  SOURCES fixture.c job.c relation.c queue.c request.c
  LIBRARIES daemon-scheduler)
add_dependencies(unit-scheduler kerncache-runner)
