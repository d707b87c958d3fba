#include "client/lib/api/client.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDLE = 8
};

struct kc_client {
    size_t references; /* under links_lock() */
    char *socket;
};

kc_client *kc_client_new(const char *socket)
{
    kc_client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (kc_client){1, socket ? strdup(socket) : NULL};
    if (!socket || client->socket)
        return client;
    free(client);
    return NULL;
}

kc_client *client_ref(kc_client *client)
{
    links_lock();
    client->references++;
    links_unlock();
    return client;
}

/* Sends what is owed, and frees a link that no one needs any more. Under the lock. */
static void settle(struct link *link)
{
    if (link->busy)
        return;
    struct error ignored;
    if (!link->broken && link->releases.size) {
        buf_add(&link->channel.out, link->releases.data, link->releases.size);
        link->broken = !channel_flush(&link->channel, &ignored);
    }
    link->releases.size = 0;
    if (link->broken) {
        link->pool = NULL;
        close_fd(&link->channel.fd);
    }
    if (!link->pool && !link->holds)
        link_free_locked(link);
}

void kc_client_free(kc_client *client)
{
    if (!client)
        return;
    links_lock();
    bool last = --client->references == 0;
    for (struct link *link = links, *next; last && link; link = next) {
        next = link->next;
        if (link->pool == client) {
            link->pool = NULL;
            settle(link);
        }
    }
    links_unlock();
    if (last) {
        free(client->socket);
        free(client);
    }
}

struct link *client_reuse(kc_client *client)
{
    links_lock();
    struct link *link = links;
    while (link && link->pool != client)
        link = link->next;
    if (link) {
        link->pool = NULL;
        link->busy = true;
    }
    links_unlock();
    return link;
}

bool client_address(const kc_client *client, struct address *address, struct error *error)
{
    return dial_find(client->socket, address, error);
}

void client_put(kc_client *client, struct link *link, bool holding)
{
    links_lock();
    size_t idle = 0;
    for (const struct link *other = links; other; other = other->next)
        idle += other->pool == client;
    link->holds += holding;
    link->pool = idle < MOST_IDLE ? client : NULL;
    link->busy = false;
    settle(link);
    links_unlock();
}

void client_release(struct link *link, uint64_t hold)
{
    Wire__Release release = WIRE__RELEASE__INIT;
    release.hold = hold;
    struct error ignored; /* it is then held until the connection ends */
    links_lock();
    frame_pack(&link->releases, &release.base, &ignored);
    link->holds--;
    settle(link);
    links_unlock();
}
