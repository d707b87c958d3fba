/* Commands and replies on a connection to Redis. hiredis speaks the protocol, and libcurl carries
 * the bytes, which gives TLS and a bounded name look-up with every release of hiredis. One thread
 * for each connection. */
#ifndef DAEMON_REMOTE_STORES_RESP_H
#define DAEMON_REMOTE_STORES_RESP_H

#include "daemon/remote/stores/remote_store.h"
#include "proto/channel.h"

#include <hiredis/hiredis.h>

/* Connects and logs in, unless that was done. */
bool resp_connect(struct remote_conn *conn, const struct remote_store *store,
                  struct deadline deadline, struct error *error);

/* These give a reply for freeReplyObject(), or NULL. An error reply is ERR_DENIED, and a lost
 * connection ERR_DAEMON. The format is that of redisCommand(). */
redisReply *resp_command(struct remote_conn *conn, struct deadline deadline, struct error *error,
                         const char *format, ...);
redisReply *resp_receive(struct remote_conn *conn, struct deadline deadline, struct error *error);

#endif
