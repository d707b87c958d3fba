/* Chooses the compiler that builds a module. Any thread. */
#ifndef TOOLCHAIN_COMPILER_H
#define TOOLCHAIN_COMPILER_H

#include "toolchain/language.h"
#include "toolchain/program.h"

/* Sets `words` to the compiler's path and any arguments of its own, as in CC="gcc -m64". `chosen`
 * may be NULL: then the language's variable decides, and then the families' default programs. */
bool compiler_find(struct arena *arena, enum language language, const char *chosen,
                   struct strings *words, struct error *error);

#endif
