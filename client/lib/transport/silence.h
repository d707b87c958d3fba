/* Waits for a daemon, and tells one that is busy from one that does not answer. Any thread.
 *
 * When a daemon has sent nothing for a while, the client greets it on a second connection. The loop
 * of every release answers that at once, whatever the first connection waits for. Only time in
 * which the client itself ran counts as silence. */
#ifndef CLIENT_LIB_TRANSPORT_SILENCE_H
#define CLIENT_LIB_TRANSPORT_SILENCE_H

#include "client/lib/transport/connection.h"

/* Like deadline_wait() on the connection's socket. With no `events`, it only watches the daemon. */
bool silence_wait(const struct connection *connection, short events, struct deadline deadline,
                  struct error *error);

/* Connects to `socket`, and waits while its backlog is full. The connection's sends and receives
 * then wait with silence_wait(). */
bool silence_connect(struct connection *connection, const char *socket, struct deadline deadline,
                     struct error *error);

/* Whether one of these gave up on the daemon, which is an ERR_DAEMON that no retry would help. */
bool silence_caused(const struct error *error);

#endif
