/* A client's connection: who it is, what it holds, and its one request or call in progress.
 * Loop thread. */
#ifndef DAEMON_SERVER_SESSION_H
#define DAEMON_SERVER_SESSION_H

#include "base/error.h"

#include <stddef.h>

/* Both take the socket. */
void session_open(int socket, const char *tenant);
void session_turn_away(int socket, const struct error *why);

void session_close_all(void);
void session_tick(void); /* drops the clients that have stalled */
size_t session_count(void);

#endif
