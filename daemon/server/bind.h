/* Makes a listening socket at a path. Loop thread. */
#ifndef DAEMON_SERVER_BIND_H
#define DAEMON_SERVER_BIND_H

#include "base/error.h"

#include <sys/types.h>

/* Replaces a socket that no daemon listens on. Sets `*inode` to the new file's; -1 on failure. */
int bind_socket(const char *path, ino_t *inode, struct error *error);

/* For a path that a user chose, which other programs must be able to connect to. */
bool bind_check_length(const char *path, struct error *error);

#endif
