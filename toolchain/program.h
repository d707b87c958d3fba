/* Finds programs, and sees through the launcher's links to the compilers behind them. Any thread.
 */
#ifndef TOOLCHAIN_PROGRAM_H
#define TOOLCHAIN_PROGRAM_H

#include "base/arena.h"
#include "base/paths.h"

#define LAUNCHER_NAME "kerncache"

/* Every folder of the launcher's links ends in LINKS_FOLDER. A link stands for the program of its
 * own name, unless a link called LINKS_CHOICE beside it has another name or a path as its text.
 * Pasted output of an earlier `kerncache env` names such folders. */
#define LINKS_FOLDER INSTALLED_HELPERS "/bin"
#define LINKS_CHOICE ".compiler"

/* $PATH, or what execvp() takes without it. */
const char *program_search_path(void);

/* program_search_path() without the launcher's folders of links. */
char *program_compiler_path(struct arena *arena);

/* The value of a variable that names a program or a toolkit. NULL if it is unset or empty. */
const char *program_variable(const char *name);

/* Whether the file is `kerncache`, under any name. */
bool program_is_launcher(const char *path);

/* These two give a program's absolute path, or NULL if there is none. */
char *program_find(struct arena *arena, const char *name); /* a path, or a name in $PATH */
char *program_behind(struct arena *arena, const char *link);

/* Why program_find() found nothing at a path: words that follow the path in a message. */
const char *program_path_problem(const char *path);

#endif
