#include "client/lib/api/client.h"

#include "base/files.h"
#include "client/lib/transport/library_lock.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDLE = 8
};

struct kc_client {
    size_t references; /* under library_lock() */
    char *socket;
};

kc_client *kc_client_new(const char *socket)
{
    kc_client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (kc_client){.references = 1, .socket = socket ? strdup(socket) : NULL};
    if (!socket || client->socket)
        return client;
    free(client);
    return NULL;
}

kc_client *client_ref(kc_client *client)
{
    library_lock();
    client->references++;
    library_unlock();
    return client;
}

/* Unless the connection is busy, sends its queued Release frames, and frees it if no pool and no
 * result has it. Under library_lock(). */
static void flush_if_idle(struct connection *connection)
{
    if (connection->busy)
        return;
    struct error ignored;
    if (!connection->broken && connection->releases.size) {
        buf_add(&connection->channel.out, connection->releases.data, connection->releases.size);
        connection->broken = !channel_flush(&connection->channel, &ignored);
    }
    connection->releases.size = 0;
    if (connection->broken) {
        connection->pool = NULL;
        close_fd(&connection->channel.fd);
    }
    if (!connection->pool && !connection->holds)
        connection_free_locked(connection);
}

void kc_client_free(kc_client *client)
{
    if (!client)
        return;
    library_lock();
    bool last = --client->references == 0;
    for (struct connection *connection = connections, *next; last && connection;
         connection = next) {
        next = connection->next;
        if (connection->pool == client) {
            connection->pool = NULL;
            flush_if_idle(connection);
        }
    }
    library_unlock();
    if (last) {
        free(client->socket);
        free(client);
    }
}

struct connection *client_reuse(kc_client *client)
{
    library_lock();
    struct connection *connection = connections;
    while (connection && connection->pool != client)
        connection = connection->next;
    if (connection) {
        connection->pool = NULL;
        connection->busy = true;
    }
    library_unlock();
    return connection;
}

bool client_address(const kc_client *client, struct daemon_address *address, struct error *error)
{
    return connect_find_address(client->socket, address, error);
}

void client_put(kc_client *client, struct connection *connection, bool holding)
{
    library_lock();
    size_t idle = 0;
    for (const struct connection *other = connections; other; other = other->next)
        idle += other->pool == client;
    connection->holds += holding;
    connection->pool = idle < MOST_IDLE ? client : NULL;
    connection->busy = false;
    flush_if_idle(connection);
    library_unlock();
}

void client_release(struct connection *connection, uint64_t hold)
{
    Wire__Release release = WIRE__RELEASE__INIT;
    release.hold = hold;
    struct error ignored; /* without the frame, the entry is held until the connection ends */
    library_lock();
    frame_pack(&connection->releases, &release.base, &ignored);
    connection->holds--;
    flush_if_idle(connection);
    library_unlock();
}
