/* The parts of a compiler's file name. No I/O and no allocation. Any thread. */
#ifndef TOOLCHAIN_PROGRAM_NAME_H
#define TOOLCHAIN_PROGRAM_NAME_H

#include <stdbool.h>

/* Whether `name` is one of a NULL-ended list, apart from a target and a version: g++ is also
 * aarch64-linux-gnu-g++-12. */
bool program_name_is_among(const char *name, const char *const *plain_names);

#endif
