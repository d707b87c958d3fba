# Loaded into the programs under test, in front of any sanitizer.
add_library(faults MODULE faults.c)
target_compile_options(faults PRIVATE -fno-sanitize=all -fvisibility=default -Wno-missing-prototypes)
target_link_options(faults PRIVATE -fno-sanitize=all)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
