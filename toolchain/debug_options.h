/* The options that ask for debug information, and the prefix maps that rename its paths. No I/O.
 * Any thread. */
#ifndef TOOLCHAIN_DEBUG_OPTIONS_H
#define TOOLCHAIN_DEBUG_OPTIONS_H

#include "base/arena.h"

struct debug_options {
    bool host, device; /* there is one of LIST_MAPPED_DEBUG_OPTIONS, LIST_DEVICE_DEBUG_OPTIONS */
    struct strings without; /* the arguments, with -g0 in place of each of those */
    struct strings
        mapped;      /* OLD of each map for debug information that surely reaches the compiler */
    bool other_maps; /* there is another such map, which only some of the steps may get */
};

struct debug_options debug_options_read(struct arena *arena, struct strings arguments);

#endif
