/* The programs that write a compiler's outputs. No I/O. Any thread. */
#ifndef TOOLCHAIN_STEPS_H
#define TOOLCHAIN_STEPS_H

#include <stdbool.h>

/* Whether a program with this file name is a compiler, an assembler or a linker. Such a program
 * writes the same output whether or not an older one is there. */
bool step_is_known(const char *name);

#endif
