/* kerncache's own item in LD_PRELOAD. Nothing here allocates, so it may follow vfork(). Any thread.
 */
#ifndef BASE_PRELOAD_H
#define BASE_PRELOAD_H

#include "base/paths.h"

#define PRELOAD_NAME "libkerncache-preload.so"
#define INSTALLED_PRELOAD INSTALLED_HELPERS "/" PRELOAD_NAME
#define PRELOAD_PREFIX "LD_PRELOAD="

/* The library's path within a value of LD_PRELOAD, with its length in `*size`, or NULL. */
const char *preload_find_own(const char *list, size_t *size);

/* Copies `list` without the library to `out`, which is as large. Returns the end of the copy. */
char *preload_copy_others(char *out, const char *list);

#endif
