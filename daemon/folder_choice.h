/* Which folders a starting daemon uses. This blocks. Loop thread. */
#ifndef DAEMON_FOLDER_CHOICE_H
#define DAEMON_FOLDER_CHOICE_H

#include "base/paths.h"

struct folder_choice {
    struct cache_folders folders;
    bool per_host; /* both are hosts/NAME in cache-dir */
};

/* Follows `settings`. `node_folder` is that of struct daemon_options. */
bool folder_choice_make(struct folder_choice *choice, const char *node_folder, struct error *error);

#endif
