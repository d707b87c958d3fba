/* How a hit must put an output where a file may be already, so that the result is the command's.
 * Only the launcher has commands, and calls this on its one thread. */
#ifndef CLIENT_LIB_CHECK_PLACEMENT_H
#define CLIENT_LIB_CHECK_PLACEMENT_H

#include "client/lib/check/check.h"
#include "proto/manifest.h"

#include <sys/types.h>

enum placement_way {
    PLACEMENT_CREATE,
    PLACEMENT_REPLACE,
    PLACEMENT_REWRITE, /* write into the file that is there */
    PLACEMENT_UNSEEN,  /* the build met no such file; a new build shows what the command does */
    PLACEMENT_REFUSED  /* a link, a device or a read-only file: only the command can tell */
};

struct placement {
    enum placement_way way;
    mode_t mode;   /* of the file afterwards */
    bool by_umask; /* or by the folder's default ACL, where the file is new */
};

struct placement placement_choose(const struct plan *plan, const Wire__Product *product,
                                  const Wire__Output *output, const char *path);

/* Makes it a difference if an output of the candidate has PLACEMENT_UNSEEN, or is a hard link to a
 * file that the build read. `paths` has the whole path for each of `rows`. */
void check_placement(struct check *check, const struct row *rows, const char *const *paths,
                     size_t count);

#endif
