/* What kind of program a process is about to execute. Nothing here allocates or locks, so it may
 * follow vfork(). Any thread. */
#ifndef CLIENT_PRELOAD_EXECUTABLE_H
#define CLIENT_PRELOAD_EXECUTABLE_H

#include <stdbool.h>

enum executable_kind {
    EXECUTABLE_OTHER,  /* a script, or a file that is missing or cannot be read */
    EXECUTABLE_NATIVE, /* a program for this machine, which can load the library or is static */
    EXECUTABLE_FOREIGN /* one that the library would harm: 32-bit, on another libc, or with ASan */
};

enum executable_kind executable_kind(const char *path);

/* The file that execvp() would execute for `name`: `name` itself, `found` (of PATH_MAX bytes) or
 * NULL. */
const char *executable_search(const char *name, char *found);

/* Whether the file `path` may be executed with `argv` and is then a compiler. A script or a link to
 * ccache is none: the compiler that it runs is caught instead. */
bool executable_is_compiler(const char *path, char *const *argv);

bool executable_is_readable(const char *path);

#endif
