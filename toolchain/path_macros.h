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
    SHOWS_OWN_PATH = 1 << 0,   /* __FILE__: the path of the file that uses the macro */
    SHOWS_BASE_PATH = 1 << 1,  /* __BASE_FILE__: the path of the source */
    SHOWS_CALL_SITE = 1 << 2,  /* source_location::current(): the file's own path too */
    SHOWS_CALLER = 1 << 3,     /* the same as a default argument, or __builtin_FILE(): any path */
    SHOWS_TYPES = 1 << 4,      /* __PRETTY_FUNCTION__, which can show any type's name */
    HAS_UNNAMED_TYPE = 1 << 5, /* such as a lambda, which clang names by its file's path */
    COMPUTES_PATH = 1 << 6,    /* macros put together the name in an #include or __has_include */
    COMPUTES_ROOT = 1 << 7,    /* that name may be absolute, or go through ".." */
};

struct path_macro_file {
    const char *path;
    unsigned uses; /* of enum path_macro_use */
};

struct path_macros;

/* Or NULL. With `without_messages`, a path that only goes into a message is no use. */
struct path_macros *path_macros_new(struct arena *arena, bool without_messages);
void path_macros_free(struct path_macros *macros);

/* Takes a file's text, which is copied. `path` must last as long as the arena. */
void path_macros_add_code(struct path_macros *macros, const char *path, const char *text,
                          size_t size);

/* Takes the -D options in a script, a response file or a list of arguments. */
void path_macros_add_options(struct path_macros *macros, const char *text, size_t size);

/* Call once, after all is added. Returns the files that have a use, and sets `*count`. */
struct path_macro_file *path_macros_solve(struct path_macros *macros, size_t *count);

#endif
