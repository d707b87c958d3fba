/* What holds for all compilers, and for the assemblers, linkers and wrappers around them. */
#include "toolchain/family.h"

const struct compiler_family family_common = {
    .name = "common",
    .lists[LIST_SOURCE_EXTENSIONS] =
        WORDS(".c", ".cc", ".cpp", ".cxx", ".C", ".i", ".ii", ".s", ".S", ".f", ".f90", ".F90"),
    .lists[LIST_PATH_VARIABLES] =
        WORDS("CPATH=*", "C_INCLUDE_PATH=*", "CPLUS_INCLUDE_PATH=*", "OBJC_INCLUDE_PATH=*",
              "LIBRARY_PATH=*", "LD_LIBRARY_PATH=*", "COMPILER_PATH=*", "CONDA_BUILD_SYSROOT=*"),
    .lists[LIST_KEYED_VARIABLES] =
        WORDS("LANG=*", "LANGUAGE=*", "LC_ALL=*", "LC_CTYPE=*", "LC_MESSAGES=*", "TZ=*",
              "SOURCE_DATE_EPOCH=*", "NO_COLOR=*", "GNUTARGET=*", "LDEMULATION=*", "LD_RUN_PATH=*",
              "NIX_*", "SPACK_*", "OMPI_CC=*", "OMPI_CXX=*", "MPICH_CC=*", "MPICH_CXX=*"),
    .lists[LIST_LAUNCHER_VARIABLES] = WORDS("FLASHINFER_CXX_LAUNCHER", "CMAKE_C_COMPILER_LAUNCHER",
                                            "CMAKE_CXX_COMPILER_LAUNCHER"),
    .lists[LIST_DEFINE_OPTIONS] = WORDS("-D"),
    .lists[LIST_JOINED_DEFINE_OPTIONS] = WORDS("-D*"),
    .lists[LIST_VALUE_OPTIONS] =
        WORDS("-I", "-L", "-D", "-U", "-l", "-B", "-T", "-u", "-e", "-z", "-MT", "-MQ", "-include",
              "-imacros", "-isystem", "-iquote", "-isysroot", "-idirafter", "--sysroot", "--param"),
    .lists[LIST_WORD_OPTIONS] = WORDS("-D", "-U", "-x"),
    .lists[LIST_PATHLESS_OPTIONS] =
        WORDS("-D*", "-U*", "-O*", "-g*", "-l*", "-m*", "-std=*", "-x*", "-w", "-s", "-shared",
              "-pthread", "-pipe", "-pedantic*", "-static-*", "-nostd*", "-fvisibility=*",
              "-ffp-contract=*", "-fsanitize=*", "-fopenmp=*", "-fdiagnostics-color=*", "-I/*",
              "-L/*", "-isystem/*", "-I", "-L", "-isystem", "/*"),
    .lists[LIST_OUTPUT_OPTIONS] = WORDS("-o", "--output"),
    .lists[LIST_DEPFILE_OPTIONS] = WORDS("-MF"),
    .lists[LIST_ONLY_DEPFILE_OPTIONS] = WORDS("-M", "-MM"),
    .lists[LIST_ALSO_DEPFILE_OPTIONS] = WORDS("-MD", "-MMD"),
    .lists[LIST_PATH_RECORDING_OPTIONS] = WORDS("-g*", "--debug", "--coverage", "-coverage",
                                                "-ftest-coverage", "-fprofile-*", "-flto"),
    .lists[LIST_NOT_PATH_RECORDING_OPTIONS] = WORDS("-g0", "-gno-*"),
    .lists[LIST_PROBE_OPTIONS] = WORDS("--version", "--help*", "-###", "-dumpversion",
                                       "-dumpmachine", "-print-*", "--print-*"),
    .lists[LIST_REPORT_OPTIONS] =
        WORDS("-v", "--verbose", "-time", "--time", "-time=*", "--time=*", "-ftime-report*"),
};
