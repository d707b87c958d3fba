/* Languages, and finding the compiler for one. Any thread. */
#ifndef CLIENT_LIB_COMPILER_H
#define CLIENT_LIB_COMPILER_H

#include "proto/base/arena.h"

/* A compiler for one takes sources of those before it too. */
enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_CUDA
};

bool language_of(const char *name, enum language *language, struct error *error);

/* The absolute path of a program, named by a path or found through $PATH. NULL if there is none. */
char *program_find(struct arena *arena, const char *name);

/* Sets `words` to the compiler's path and any arguments of its own, as in CC="gcc -m64". `chosen`
 * may be NULL: then the language's variable decides, and then the usual names. */
bool compiler_find(struct arena *arena, enum language language, const char *chosen,
                   struct strings *words, struct error *error);

#endif
