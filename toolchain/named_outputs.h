/* Which files a compiler's arguments promise, if the command succeeds. No I/O. Any thread. */
#ifndef TOOLCHAIN_NAMED_OUTPUTS_H
#define TOOLCHAIN_NAMED_OUTPUTS_H

#include <stdbool.h>
#include <stddef.h>

struct named_outputs {
    const char *output; /* the value of -o, or NULL if there is none or the command ignores it */
    size_t unnamed;     /* without -o: at least this many files, apart from depfiles */
    size_t sources;
    bool depfile; /* the command writes one */
};

struct named_outputs named_outputs_read(char *const *words, size_t count);

#endif
