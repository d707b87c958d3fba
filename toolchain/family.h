/* What kerncache knows of each compiler family: a compiler and the programs that take the same
 * options, such as gcc, g++ and cc. The descriptions are in families/. No I/O. Any thread. */
#ifndef TOOLCHAIN_FAMILY_H
#define TOOLCHAIN_FAMILY_H

#include "base/arena.h"
#include "toolchain/language.h"
#include "toolchain/program_role.h"

#include <stdint.h>

/* A list for matches_any(), in which a final '*' stands for any rest. No word is empty or a bare
 * '*'. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The lists of a description. One that is left out is empty. */
enum family_list {
    /* These apply to commands of the family itself. */
    LIST_PROGRAMS,              /* file names, without target or version; each gets a link */
    LIST_OWN_VARIABLES,         /* NAME=* that the launcher passes on and puts in the key */
    LIST_RESPONSE_FILE_OPTIONS, /* options that name response files, in place of @FILE */
    LIST_HOST_COMPILER_OPTIONS, /* options that name the host compiler */
    LIST_RUN_OPTIONS,           /* options that run the program once it is built */
    LIST_NAMED_GPU_OPTIONS,     /* if any: without one of these, it compiles for the host's GPUs */

    /* Every family's entries apply to any command, since a wrapper or a driver may run that
     * family's compiler under another name. */
    LIST_STEPS, /* file names of the programs that a compiler runs to write its outputs */
    LIST_SOURCE_EXTENSIONS,
    LIST_PATH_VARIABLES,         /* NAME=* that hold folders: keyed, with the folders relocated */
    LIST_KEYED_VARIABLES,        /* other NAME=* that change the output */
    LIST_FLAG_VARIABLES,         /* names of the keyed variables that add options to a command */
    LIST_DEPFILE_VARIABLES,      /* names of variables that make the compiler append to a depfile */
    LIST_LAUNCHER_VARIABLES,     /* names through which build tools take a compiler's launcher */
    LIST_DEFINE_OPTIONS,         /* options whose value, the next word, is a macro */
    LIST_JOINED_DEFINE_OPTIONS,  /* the same with the macro in the option's word */
    LIST_VALUE_OPTIONS,          /* options whose value is the next word */
    LIST_WORD_OPTIONS,           /* options whose value, the next word, is never a path */
    LIST_PATHLESS_OPTIONS,       /* words that mean the same in any working folder */
    LIST_OUTPUT_OPTIONS,         /* options that name the output */
    LIST_DEPFILE_OPTIONS,        /* options that name the depfile */
    LIST_ONLY_DEPFILE_OPTIONS,   /* options that make the depfile the only output */
    LIST_ALSO_DEPFILE_OPTIONS,   /* options that write a depfile beside the output */
    LIST_PATH_RECORDING_OPTIONS, /* see argument_records_paths() */
    LIST_NOT_PATH_RECORDING_OPTIONS, /* exceptions to the list before */
    LIST_NATIVE_GPU_OPTIONS,         /* words that ask for code for this host's GPUs */
    LIST_GPU_OPTIONS,                /* options that do so if the next word is "native" */
    LIST_PROBE_OPTIONS,              /* options that ask about the compiler and compile nothing */
    LIST_REPORT_OPTIONS,             /* options that print times or temporary names of one run */
    LIST_OWN_CACHE_OPTIONS,          /* options that make the compiler keep a cache of its own */

    /* What is known to mean the same after a move: see movable.h. An option that is in none of
     * these lists ties. A path option's value is opened, or copied into the output byte for byte.
     */
    LIST_MOVABLE_OPTIONS,             /* of a driver, without a path */
    LIST_MOVABLE_PATH_OPTIONS,        /* of a driver */
    LIST_MOVABLE_LINKER_OPTIONS,      /* without a path */
    LIST_MOVABLE_LINKER_PATH_OPTIONS, /* of a linker */
    LIST_MOVABLE_STEP_OPTIONS,        /* of an assembler or another step, without a path */
    LIST_MOVABLE_LLVM_OPTIONS,        /* after -mllvm, without a path */
    LIST_UNMOVABLE_OPTIONS,           /* exceptions to the lists of options without a path */
    LIST_PREFIX_MAP_OPTIONS,          /* options whose value is OLD=NEW */
    LIST_MAPPED_DEBUG_OPTIONS, /* for debug information whose every path a prefix map changes */
    LIST_DEVICE_DEBUG_OPTIONS, /* for that of device code, which no map changes */
    LIST_TO_DRIVER_OPTIONS,    /* these three hand a list of options to that program */
    LIST_TO_LINKER_OPTIONS,
    LIST_TO_STEP_OPTIONS,
    LIST_UNMOVABLE_VARIABLES,   /* NAME=* that add options unseen */
    LIST_TYPE_PATH_PROGRAMS,    /* programs and libraries that name a lambda by its file */
    LIST_LATE_BUILTIN_PROGRAMS, /* programs whose __builtin_FILE() no prefix map changes */

    /* These hold text to search for, and no patterns. */
    LIST_LIBRARY_HEADER_FOLDERS, /* in the path of a header that keeps __FILE__ a plain string */
    LIST_JIT_HEADER_FOLDERS,     /* in the path of a header that puts its own only into messages */
    LIST_DATA_FILES,             /* in the path of a toolchain's own file that names no other */
    LIST_UNMOVABLE_FILES,    /* in the path of a file that only a step reads which hides paths */
    LIST_FILE_DIRECTIVES,    /* in a text that chooses files in its own syntax */
    LIST_MANGLED_PATH_MARKS, /* in an output that names a symbol after a file */
    LIST_MODULE_ID_MARKS,    /* in an output that exports a checksum of its source's path */
    LIST_DERIVED_NAME_MARKS, /* in a name in PTX that has such a checksum */
    LIST_COUNT
};

/* A variable through which a framework chooses its compiler, and which `kerncache run` sets. */
struct compiler_variable {
    const char *name;
    const char *(*default_compiler)(struct arena *arena); /* what the framework runs without it */
};

struct compiler_family {
    const char *name; /* of its main program */
    const char *const *lists[LIST_COUNT];
    const struct program_signature
        *signatures; /* of its programs and steps; ends with a NULL name */

    /* For each language, the program that builds a module by default, or NULL. A program that is
     * not in $PATH is looked for in bin/ of $`toolkit_variable`, and then of `toolkit_folder`. */
    const char *default_programs[LANGUAGE_COUNT];
    const char *toolkit_variable, *toolkit_folder;
    bool also_compiles[LANGUAGE_COUNT]; /* other languages, if the user chooses this compiler */

    /* Set for a driver of a host compiler: what goes before an option that is meant for that one.
     */
    const char *host_option_prefix;

    const struct compiler_variable *compiler_variables; /* ends with a NULL name */
    const char *temporary_file_mark; /* in the path of each file that it hands to its steps */
    uint64_t memory_guess;           /* bytes for a first build, if more than the usual guess */
    uint64_t cost_guess_ms;          /* likewise, its duration */

    /* Optional: whether a file name of this family may also be a link to another family. */
    bool (*name_is_generic)(const char *name);
    bool known_behind_links;   /* a link of a generic or unknown name to it counts as this family */
    bool only_starts_compiler; /* the launcher runs it each time, and catches that compiler */
    bool no_joined_output;     /* -oNAME is some other option, not -o NAME */
    bool reports_repeat;       /* LIST_REPORT_OPTIONS print the same on every run */
    bool words_pass_a_shell;   /* it hands a response file's words to its steps through a shell */
    bool link_names_symbols;   /* a link derives symbols from the output's name */
    bool header_records_times; /* a precompiled header holds the times of its files */
};

#define FAMILY(name) extern const struct compiler_family family_##name;
#include "toolchain/families.def"
#undef FAMILY

extern const struct compiler_family *const families[]; /* those of families.def, then NULL */
extern const struct compiler_family family_unknown;    /* of any other program; all empty */

/* From a program's file name, which may have a target and a version: aarch64-linux-gnu-g++-12. */
const struct compiler_family *family_named(const char *name);

/* The family whose options a module's compiler takes. `words` are its path and own arguments. */
const struct compiler_family *family_for_module(enum language language, struct strings words);

/* The peak memory to expect, in bytes, of a program that has not built anything yet. */
uint64_t family_memory_guess(const char *program);
uint64_t family_cost_guess(const char *program); /* likewise, its duration in milliseconds */

/* Never NULL. */
const char *const *family_list(const struct compiler_family *family, enum family_list list);

/* Whether `text` matches an entry of that list in any family. */
bool family_any_lists(enum family_list list, const char *text);

/* Whether `text` contains an entry of that list in any family. */
bool family_any_occurs(enum family_list list, const char *text);

#endif
