/* A client's connection: who it is, what it holds, and its one request or call in progress.
 * Loop thread. */
#ifndef DAEMON_SERVER_SESSION_H
#define DAEMON_SERVER_SESSION_H

#include "daemon/access/access.h"
#include "daemon/core/loop_channel.h"

struct session;

/* Both take the socket. */
void session_open(int socket, const char *tenant);
void session_turn_away(int socket, const struct error *why);

void session_close_all(void);
void session_tick(void); /* drops the clients that have stalled */
size_t session_count(void);

const struct peer *session_peer(const struct session *session);
struct loop_channel *session_conn(const struct session *session);

/* Keeps a hold, which the caller has taken, until the client releases it or leaves. */
void session_keep_hold(struct session *session, uint64_t id);

/* The request or call in progress has ended. */
void session_set_idle(struct session *session);

#endif
