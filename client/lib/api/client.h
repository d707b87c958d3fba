/* A client's pool of connections to the daemon. Any thread. */
#ifndef CLIENT_LIB_API_CLIENT_H
#define CLIENT_LIB_API_CLIENT_H

#include "client/lib/transport/connect.h"
#include "kerncache/kerncache.h"

kc_client *client_ref(kc_client *client); /* kc_client_free() drops the reference */

/* An idle connection, or NULL. */
struct connection *client_reuse(kc_client *client);

/* The address for a new connection. */
bool client_address(const kc_client *client, struct daemon_address *address, struct error *error);

/* Ends the use of a connection, on which no request may be under way unless it is broken. With
 * `holding`, the connection lives on until client_release(). */
void client_put(kc_client *client, struct connection *connection, bool holding);
void client_release(struct connection *connection, uint64_t hold);

#endif
