/* What holds for all compilers, and for the assemblers, linkers and wrappers around them. */
#include "toolchain/family.h"

#define UTILITY(file)                                                                              \
    {                                                                                              \
        .name = (file), .marks = {"GNU coreutils", "Usage: %s"}, .needs_name = true, .identity = { \
            .role = ROLE_UTILITY                                                                   \
        }                                                                                          \
    }

static const struct program_signature signatures[] = {
    SIGNATURE("gold", "GNU gold", "COLLECT_NO_DEMANGLE", .role = ROLE_TOOL),
    SIGNATURE("lld", "LLD_REPRODUCE", "LLD_IN_TEST", .role = ROLE_TOOL),
    SIGNATURE("ld", "LDEMULATION", "GNU ld", .role = ROLE_TOOL),
    SIGNATURE("dash", "Bad substitution", "Illegal number", .role = ROLE_SHELL),
    SIGNATURE("bash", "BASH_EXECUTION_STRING", "BASH_VERSINFO", .role = ROLE_SHELL),
    SIGNATURE("objcopy", "--extract-dwo", "--add-gnu-debuglink", .role = ROLE_TOOL),
    SIGNATURE("as", "GNU assembler", "listing-lhs-width", .role = ROLE_TOOL),
    SIGNATURE("opal_wrapper", "-wrapper-data.txt", "help-opal-wrapper.txt", .role = ROLE_OTHER,
              .lists_interfaces = true),
    UTILITY("basename"),
    UTILITY("cat"),
    UTILITY("dirname"),
    UTILITY("env"),
    UTILITY("readlink"),
    UTILITY("realpath"),
    UTILITY("rm"),
    UTILITY("sleep"),
    UTILITY("true"),
    UTILITY("uname"),
    SIGNATURE("flock", "util-linux", "--conflict-exit-code", .role = ROLE_UTILITY,
              .variables = WORDS("SHELL")),
    {0},
};

const struct compiler_family family_common = {
    .name = "common",
    .signatures = signatures,
    .lists[LIST_STEPS] = WORDS("as", "ld", "ld.*", "gold", "lld", "lld-*", "mold", "objcopy"),
    .lists[LIST_SOURCE_EXTENSIONS] =
        WORDS(".c", ".cc", ".cpp", ".cxx", ".C", ".i", ".ii", ".s", ".S", ".f", ".f90", ".F90"),
    .lists[LIST_PATH_VARIABLES] =
        WORDS("CPATH=*", "C_INCLUDE_PATH=*", "CPLUS_INCLUDE_PATH=*", "OBJC_INCLUDE_PATH=*",
              "OBJCPLUS_INCLUDE_PATH=*", "LIBRARY_PATH=*", "LD_LIBRARY_PATH=*", "COMPILER_PATH=*",
              "CONDA_BUILD_SYSROOT=*"),
    .lists[LIST_KEYED_VARIABLES] =
        WORDS("LANG=*", "LANGUAGE=*", "LC_ALL=*", "LC_CTYPE=*", "LC_MESSAGES=*", "TZ=*",
              "SOURCE_DATE_EPOCH=*", "NO_COLOR=*", "GNUTARGET=*", "LDEMULATION=*", "LD_RUN_PATH=*",
              "NIX_*", "SPACK_*", "OMPI_CC=*", "OMPI_CXX=*", "MPICH_CC=*", "MPICH_CXX=*",
              "LD_PRELOAD=*", "LD_AUDIT=*", "LD_DEBUG=*", "LOCPATH=*", "NLSPATH=*", "GCONV_PATH=*",
              "OUTPUT_CHARSET=*", "POSIXLY_CORRECT=*", "COLLECT_*", "LIBCTF_DEBUG=*", "LLD_*"),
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
    .lists[LIST_MOVABLE_OPTIONS] = WORDS(
        "-D*", "-U*", "-O*", "-W*", "-c", "-std=*", "-m*", "-l*", "-fPIC", "-fpic", "-fPIE",
        "-fpie", "-fno-*", "-MD", "-MMD", "-M", "-MM", "-MP", "-MG", "-S", "-E", "-P", "-C", "-CC",
        "-dM", "-dD", "-H", "-x*", "-w", "-s", "-r", "-u", "-e", "-z", "-g0", "-gno-*", "-shared*",
        "-static*", "-pie", "-no-pie", "-pthread", "-pipe", "-pedantic*", "-ansi", "-nostd*",
        "-nostartfiles", "-nodefaultlibs", "-rdynamic", "-undef", "--std*", "--param*", "--shared",
        "--compile", "-no-canonical-prefixes", "-fvisibility*", "-fopenmp*", "-fexceptions",
        "-frtti", "-fwrapv", "-ftrapv", "-fcommon", "-fpermissive", "-fsyntax-only",
        "-ffreestanding", "-fhosted", "-fbuiltin*", "-fplt", "-fident", "-ffast-math", "-ffp-*",
        "-ffinite-*", "-fmath-errno", "-ftrapping-math", "-frounding-math", "-fsignaling-nans",
        "-fsigned-*", "-funsigned-*", "-funsafe-*", "-fassociative-math", "-freciprocal-math",
        "-fexcess-precision=*", "-fcx-*", "-ffloat-store", "-fsingle-precision-constant",
        "-fstrict-*", "-fstack-protector*", "-fstack-clash-protection", "-fstack-check*",
        "-fstack-usage", "-fcf-protection*", "-ftrivial-auto-var-init=*", "-fzero-*",
        "-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections",
        "-fasynchronous-unwind-tables", "-funwind-tables", "-fnon-call-exceptions",
        "-fsemantic-interposition", "-ftls-model=*", "-finline*", "-funroll-*", "-funswitch-loops",
        "-fpeel-loops", "-ftree-*", "-falign-*", "-fmerge-*", "-foptimize-sibling-calls",
        "-fdelete-null-pointer-checks", "-fshort-*", "-fpack-struct*", "-fms-extensions",
        "-fgnu89-inline", "-fgnu-keywords", "-fdollars-in-identifiers", "-flax-vector-conversions",
        "-fabi-version=*", "-faligned-new*", "-fsized-deallocation", "-fchar8_t", "-fconcepts*",
        "-fcoroutines*", "-fconstexpr-*", "-ftemplate-*", "-fthreadsafe-statics",
        "-fuse-cxa-atexit", "-fuse-ld=*", "-finput-charset=UTF-8", "-fexec-charset=UTF-8",
        "-frandom-seed=*", "-fdiagnostics-color*", "-fdiagnostics-show-*", "-fmessage-length=0",
        "-fmax-errors=*"),
    .lists[LIST_MOVABLE_PATH_OPTIONS] = WORDS(
        "-I*", "-o*", "-L*", "-isystem*", "-MF*", "-MT*", "-MQ*", "-iquote*", "-idirafter*",
        "-include*", "-imacros*", "-isysroot*", "-B*", "--sysroot*", "--output*", "--include*"),
    .lists[LIST_MOVABLE_LINKER_OPTIONS] =
        WORDS("-l*", "-z*", "-O*", "-s", "-S", "-x", "-X", "-E", "-e", "-u", "-m*", "-(", "-)",
              "-B*", "-shared", "-static", "-pie", "--as-needed", "--no-*", "--whole-archive",
              "--start-group", "--end-group", "--push-state", "--pop-state", "--gc-sections",
              "--sort-common", "--strip-*", "--discard-*", "--export-dynamic*", "-export-dynamic",
              "--exclude-libs*", "--enable-new-dtags", "--disable-new-dtags", "--allow-*",
              "--unresolved-symbols=*", "--undefined*", "--copy-dt-needed-entries", "--build-id*",
              "--hash-style*", "--eh-frame-hdr", "--icf=*", "--relax", "--fatal-warnings",
              "--warn-*", "--wrap*", "--defsym*", "--entry*", "--threads*"),
    .lists[LIST_MOVABLE_LINKER_PATH_OPTIONS] =
        WORDS("-L*", "-rpath*", "--rpath*", "-R*", "-soname*", "--soname*", "-h",
              "--version-script*", "-version-script*", "--dynamic-list*", "--dynamic-linker*",
              "-dynamic-linker*", "--sysroot*", "-Map*", "--dependency-file*"),
    .lists[LIST_MOVABLE_STEP_OPTIONS] =
        WORDS("--noexecstack", "--64", "--32", "-m*", "--fatal-warnings"),
    .lists[LIST_UNMOVABLE_OPTIONS] = WORDS("-mllvm*", "-module-*", "-mri-script*"),
    .lists[LIST_PREFIX_MAP_OPTIONS] =
        WORDS("-ffile-prefix-map=*", "-fmacro-prefix-map=*", "-fdebug-prefix-map=*"),
    .lists[LIST_MAPPED_DEBUG_OPTIONS] =
        WORDS("-g", "-g1", "-g2", "-g3", "-ggdb", "-ggdb1", "-ggdb2", "-ggdb3", "-gdwarf",
              "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gstrict-dwarf", "-gcolumn-info",
              "-gline-tables-only", "--debug"),
    .lists[LIST_TO_DRIVER_OPTIONS] = WORDS("-Wp", "-Xpreprocessor"),
    .lists[LIST_TO_LINKER_OPTIONS] = WORDS("-Wl", "-Xlinker"),
    .lists[LIST_TO_STEP_OPTIONS] = WORDS("-Wa", "-Xassembler"),
    .lists[LIST_LIBRARY_HEADER_FOLDERS] = WORDS("/include/c++/", "-gnu/c++/", "/include/python3"),
    .lists[LIST_JIT_HEADER_FOLDERS] =
        WORDS("/torch/include/", "/deep_gemm/include/", "/tvm_ffi/include/", "/tilelang/src/",
              "/include/cutlass/", "/include/cute/", "/include/pybind11/"),
    .lists[LIST_DATA_FILES] = WORDS("/ldscripts/", "/lib/locale/", "/share/locale/", "/gconv/"),
    .lists[LIST_FILE_DIRECTIVES] = WORDS(".incbin", ".INCBIN", ".include \"", ".include\t\"",
                                         ".include \\\"", "SECTIONS {", "SECTIONS{", "SECTIONS\n{"),
    .lists[LIST_MANGLED_PATH_MARKS] = WORDS("_binary__"),
};
