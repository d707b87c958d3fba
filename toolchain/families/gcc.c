/* The GNU compilers. */
#include "base/file_info.h"
#include "toolchain/family.h"
#include "toolchain/program.h"

#include <fcntl.h>
#include <string.h>

static const char *default_c(struct arena *arena)
{
    return program_find(arena, "gcc") ? "gcc" : "clang";
}

/* Inductor runs g++ and cpp_extension runs c++, which are nearly always one program. */
static const char *default_cxx(struct arena *arena)
{
    const char *gnu = program_find(arena, "g++"), *system = program_find(arena, "c++");
    if (!gnu || !system)
        return gnu ? "g++" : "c++";
    struct file_info a = file_stat(AT_FDCWD, gnu, 0), b = file_stat(AT_FDCWD, system, 0);
    return same_stamp(&a, &b) ? "g++" : "c++";
}

/* cc and c++, unlike gcc and g++, may be links to clang. */
static bool name_is_generic(const char *name)
{
    return !strchr(name, 'g');
}

static const struct compiler_variable compiler_variables[] = {
    {.name = "CC", .default_compiler = default_c},
    {.name = "CXX", .default_compiler = default_cxx},
    {0},
};

static const struct program_signature signatures[] = {
    SIGNATURE("cc1", "ignoring nonexistent directory", "GCC_EXEC_PREFIX", .role = ROLE_TOOL),
    SIGNATURE("f951", "ignoring nonexistent directory", "GCC_EXEC_PREFIX", .role = ROLE_TOOL),
    SIGNATURE("collect2", "collect2 version", "COLLECT_GCC_OPTIONS", .role = ROLE_TOOL),
    SIGNATURE("lto-wrapper", "-fltrans-output-list=", "COLLECT_GCC_OPTIONS", .role = ROLE_TOOL,
              .variables = WORDS("MAKE", "MAKEFLAGS")),
    SIGNATURE("lto1", "resolution sub id", "GNU GIMPLE", .role = ROLE_TOOL),
    SIGNATURE("gcc", "spec failure: ", "GCC_EXEC_PREFIX", .role = ROLE_TOOL),
    SIGNATURE("g++", "spec failure: ", "GCC_EXEC_PREFIX", .role = ROLE_TOOL),
    {0},
};

const struct compiler_family family_gcc = {
    .name = "gcc",
    .signatures = signatures,
    .lists[LIST_STEPS] = WORDS("cc1*", "f951", "lto1", "lto-wrapper", "collect2"),
    .default_programs = {[LANGUAGE_C] = "gcc", [LANGUAGE_CXX] = "g++"},
    .compiler_variables = compiler_variables,
    .name_is_generic = name_is_generic,
    .lists[LIST_PROGRAMS] = WORDS("cc", "c++", "gcc", "g++"),
    .lists[LIST_PATH_VARIABLES] = WORDS("GCC_EXEC_PREFIX=*"),
    .lists[LIST_KEYED_VARIABLES] =
        WORDS("GCC_COLORS=*", "GCC_URLS=*", "GCC_EXTRA_DIAGNOSTIC_OUTPUT=*", "GCC_COMPARE_DEBUG=*",
              "GCC_ROOT=*", "G++_ROOT=*", "BINUTILS_ROOT=*", "LPATH=*", "TERM_URLS=*",
              "GCC_DIAGNOSTICS_LOG=*", "CXX_MODULE_MAPPER=*", "EXPERIMENTAL_SARIF_SOCKET=*"),
    .lists[LIST_DEPFILE_VARIABLES] = WORDS("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"),
    .lists[LIST_VALUE_OPTIONS] = WORDS("-aux-info", "-dumpbase", "-dumpdir"),
    .lists[LIST_PROBE_OPTIONS] = WORDS("-dumpspecs", "-dumpfullversion", "--target-help"),
    .lists[LIST_REPORT_OPTIONS] = WORDS("-fmem-report"),
    .lists[LIST_OWN_CACHE_OPTIONS] = WORDS("-fmodules-ts", "-fmodule-mapper=*"),
    .lists[LIST_MOVABLE_OPTIONS] =
        WORDS("-fipa-*", "-fgcse*", "-fschedule-*", "-fgraphite*", "-floop-*", "-fsplit-*",
              "-fvect-*", "-fsimd-cost-model=*", "-fprefetch-loop-arrays", "-fpredictive-commoning",
              "-fexpensive-optimizations", "-fdevirtualize*", "-freorder-*", "-frename-registers",
              "-fivopts", "-fopenacc", "-fext-numeric-literals", "-fdiagnostics-urls=*",
              "-fdiagnostics-plain-output"),
    .lists[LIST_UNMOVABLE_VARIABLES] = WORDS("GCC_COMPARE_DEBUG=*"),
    .lists[LIST_UNMOVABLE_FILES] = WORDS("/lto1"),
};
