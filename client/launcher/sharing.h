/* Gives one key to commands that differ only in a path which their output does not show: the
 * output's name, the way to a toolkit, or a folder behind a prefix map. The same goes for any
 * folder of a JIT's module. The runner ties an entry where that turns out to be wrong. Main thread.
 */
#ifndef CLIENT_LAUNCHER_SHARING_H
#define CLIENT_LAUNCHER_SHARING_H

#include "client/launcher/launch.h"

struct key_sharing {
    struct strings words;  /* the command's arguments */
    struct strings judged; /* for planner_prepare(): without the debug options that tie nothing */

    /* private */
    bool generated, maps_debug, any_output;
    bool needs_relocation;        /* those hold only if planner_prepare() finds `judged` movable */
    struct strings debug_folders; /* the working folder, and what PWD calls it */
    struct strings mapped;        /* as in struct debug_options */
};

/* Call before planner_prepare(). `sharing` has `words`, and the same in `judged`. */
void sharing_choose(struct key_sharing *sharing, struct launch *launch, struct plan *plan);

/* Call once the plan has its command and facts. Returns whether the key has changed. */
bool sharing_apply(const struct key_sharing *sharing, struct launch *launch, struct plan *plan);

#endif
