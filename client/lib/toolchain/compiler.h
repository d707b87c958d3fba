/* Languages, and finding the compiler for one. Any thread. */
#ifndef CLIENT_LIB_TOOLCHAIN_COMPILER_H
#define CLIENT_LIB_TOOLCHAIN_COMPILER_H

#include "base/arena.h"
#include "base/paths.h"

/* A compiler for one takes sources of those before it too. */
enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_CUDA
};

bool language_of(const char *name, enum language *language, struct error *error);

/* Every folder of the launcher's links ends in this. A link stands for the program of its own name,
 * unless a link called LINKS_CHOICE beside it has another name or a path as its text. */
#define LINKS_FOLDER INSTALLED_HELPERS "/bin"
#define LINKS_CHOICE ".compiler"

/* Whether the file is `kerncache`, under any name. */
bool program_is_launcher(const char *path);

/* These three give a program's absolute path, or NULL if there is none. They see through the
 * launcher's links. */
char *program_find(struct arena *arena, const char *name); /* a path, or a name in $PATH */
char *program_search(struct arena *arena, const char *list, const char *name);
char *program_behind(struct arena *arena, const char *link);

/* Sets `words` to the compiler's path and any arguments of its own, as in CC="gcc -m64". `chosen`
 * may be NULL: then the language's variable decides, and then the usual names. */
bool compiler_find(struct arena *arena, enum language language, const char *chosen,
                   struct strings *words, struct error *error);

#endif
