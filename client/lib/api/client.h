/* A client's pool of links to the daemon. Any thread. */
#ifndef CLIENT_LIB_API_CLIENT_H
#define CLIENT_LIB_API_CLIENT_H

#include "client/lib/transport/connect.h"
#include "kerncache/kerncache.h"

kc_client *client_ref(kc_client *client); /* kc_client_free() is its opposite */

/* An idle link, or NULL. */
struct connection *client_reuse(kc_client *client);

/* Where a new link goes. */
bool client_address(const kc_client *client, struct daemon_address *address, struct error *error);

/* Ends the use of a link, whose daemon must be idle unless it is broken. With `holding`, the link
 * lives on until client_release(). */
void client_put(kc_client *client, struct connection *connection, bool holding);
void client_release(struct connection *connection, uint64_t hold);

#endif
