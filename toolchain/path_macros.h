/* Finds the files of a build whose code can depend on a file's path: through __FILE__ and its kin,
 * or through any macro that leads to one of them. An optimiser can fold such a path into a length,
 * a hash or instructions, so a search of the output is not enough.
 *
 * The answer errs on one side only: every #define counts, whatever #if surrounds it, and so does
 * every mention of a macro. No I/O. One thread per set. */
#ifndef TOOLCHAIN_PATH_MACROS_H
#define TOOLCHAIN_PATH_MACROS_H

#include "base/arena.h"

enum path_macro_use {
    SHOWS_OWN_PATH = 1 << 0, /* __FILE__: the path of the file that uses the macro */
    SHOWS_ANY_PATH = 1 << 1, /* __BASE_FILE__, __builtin_FILE(): another file's path */
    SHOWS_UNMAPPED = 1 << 2, /* the same, where no prefix map applies */
    COMPUTES_PATH = 1 << 3,  /* macros put together the name in an #include or __has_include */
    COMPUTES_ROOT = 1 << 4,  /* that name may be absolute, or go through ".." */
};

struct path_macro_traits {
    bool types_show_paths;  /* __PRETTY_FUNCTION__ names a lambda by its file, as clang's does */
    bool builtins_unmapped; /* __builtin_FILE() is evaluated after preprocessing, as nvcc does */
};

struct path_macro_file {
    const char *path;
    unsigned uses; /* of enum path_macro_use */
};

struct path_macros;

struct path_macros *path_macros_new(struct arena *arena); /* or NULL */
void path_macros_free(struct path_macros *macros);

/* Takes a file's text, which is copied. `path` must last as long as the arena. */
void path_macros_add_code(struct path_macros *macros, const char *path, const char *text,
                          size_t size);

/* Takes the -D options in a script, a response file or a list of arguments. */
void path_macros_add_options(struct path_macros *macros, const char *text, size_t size);

/* Call once, after all is added. Returns the files that have a use, and sets `*count`. */
struct path_macro_file *path_macros_solve(struct path_macros *macros,
                                          struct path_macro_traits traits, size_t *count);

#endif
