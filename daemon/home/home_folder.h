/* The folder of the home store, shared-UID in the named cache folder.
 *
 *     key/secret   the key with which this user's nodes sign; made by the first of them
 *     trimmed      its time is that of the last trim
 *     XX/NAME      the objects of a shared folder
 *
 * This blocks. Any thread. */
#ifndef DAEMON_HOME_HOME_FOLDER_H
#define DAEMON_HOME_HOME_FOLDER_H

#include "base/signing.h"

#include <limits.h>

struct home_folder {
    char path[PATH_MAX]; /* "" if this cache folder has no home store, and needs none */
    bool usable, writable;
    struct key_pair key;
    struct error problem; /* if there is a path that is not usable */
};

/* Makes the folder and its key where they are needed. Many nodes may do this at once. */
void home_folder_open(struct home_folder *home);

#endif
