/* Keeps clients' descriptors out of the daemon. On a mount that hangs, read(), fstat() and even
 * close() of a descriptor may never return, and neither may an exec() or exit() that closes it. So
 * a receiver, a short-lived child process, takes the descriptors from the client's socket.
 *
 * The receiver passes on a regular file that is in memory or on the cache's own filesystem. For any
 * other descriptor it passes on a socket as a placeholder, through which a copy arrives later. */
#ifndef DAEMON_STORE_RECEIVER_H
#define DAEMON_STORE_RECEIVER_H

#include "base/error.h"

#include <stdint.h>

/* Loop thread. Returns a socket on which the next bytes of `client` arrive, with their descriptors,
 * in one message; or -1. Each user has a bounded number of receivers. */
int receiver_start(int client, uint64_t user, struct error *error);

/* Any thread but the loop's. If `*fd` is a placeholder, waits for the copy and puts that in `*fd`.
 * Gives up when the copy has made no progress for `stall_ms`. */
bool receiver_await_copy(int *fd, uint64_t stall_ms, struct error *error);

#endif
