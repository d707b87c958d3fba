# `kerncache run` has these files too, since it starts the job's first program.
set(shared child_environment.c executable.c redirect.c)
set(names ${KERNCACHE_COMPILER_NAMES})
list(REMOVE_ITEM names hipcc) # the compiler that it starts is caught
list(TRANSFORM names REPLACE "(.+)" "\"\\1\"")
list(JOIN names "," names)
set_source_files_properties(executable.c PROPERTIES COMPILE_DEFINITIONS "COMPILER_NAMES=${names}")
kerncache_folder(SOURCES ${shared} USES toolchain)

# Every process of a job loads this library, perhaps in a container with an older glibc. So it asks
# for no symbol version, and has no sanitizer. libdl.so.2 has dlsym() up to glibc 2.33.
add_library(kerncache-preload MODULE interpose.c shell_variables.c ${shared}
            ${PROJECT_SOURCE_DIR}/base/preload.c ${PROJECT_SOURCE_DIR}/toolchain/program_name.c)
target_compile_options(kerncache-preload PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(kerncache-preload PRIVATE -fno-sanitize=all -nostdlib -Wl,-z,noseparate-code)
target_link_libraries(kerncache-preload PRIVATE -Wl,--no-as-needed,-l:libdl.so.2)
set_target_properties(kerncache-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KERNCACHE_HELPER_DIR})
install(TARGETS kerncache-preload DESTINATION ${KERNCACHE_HELPER_DIR})
