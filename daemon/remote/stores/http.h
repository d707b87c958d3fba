/* GET, PUT and DELETE on a plain HTTP server, or with SigV4 on S3. Redirects are not followed. A
 * thread job's thread. */
#ifndef DAEMON_REMOTE_STORES_HTTP_H
#define DAEMON_REMOTE_STORES_HTTP_H

#include "daemon/remote/stores/remote_store.h"

/* One attempt at `request`. A refusal by the server is ERR_DENIED. */
bool http_send(const struct remote_store *store, struct remote_conn *conn,
               struct remote_request *request, struct error *error);

#endif
