/* The languages that a module's sources can have. No I/O. Any thread. */
#ifndef TOOLCHAIN_LANGUAGE_H
#define TOOLCHAIN_LANGUAGE_H

#include "base/error.h"

/* A compiler for one language also takes sources of the languages before it. */
enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_CUDA,
    LANGUAGE_HIP,
    LANGUAGE_COUNT
};

/* By the extension of the file `name`. */
bool language_of(const char *name, enum language *language, struct error *error);

const char *language_title(enum language language);    /* "C++" */
const char *language_variable(enum language language); /* "CXX", which chooses the compiler */

#endif
