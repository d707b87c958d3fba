/* A connection of this process: to the daemon, or to a runner. The child of a fork() finds every
 * link closed, so that it keeps no lease or build alive. One thread uses a link at a time. */
#ifndef CLIENT_LIB_TRANSPORT_CONNECTION_H
#define CLIENT_LIB_TRANSPORT_CONNECTION_H

#include "proto/channel.h"

struct link {
    struct channel channel;
    bool greeted; /* the daemon's Hello has been read */
    bool broken;  /* nothing more may be sent */

    /* Under links_lock(), for client.c. */
    const void *pool; /* the client in whose pool it is idle, or NULL */
    bool busy;
    size_t holds;
    struct buf releases; /* frames to send once it is not busy */
    struct link *prev, *next;
};

extern struct link *links; /* all of them, under links_lock() */

/* The library's one lock. It is never held across a wait. */
void links_lock(void);
void links_unlock(void);

/* Counts the fork()s that led to this process. */
unsigned links_generation(void);

/* A busy link with a new socket; with `other`, one of a pair, whose other end goes there. */
struct link *link_new(int *other, struct error *error);
void link_free_locked(struct link *link);
void link_free(struct link *link); /* takes NULL */

/* A lost connection is left for link_receive() to find, since the peer may have said why. */
bool link_send(struct link *link, const ProtobufCMessage *body,
               const struct descriptors *descriptors, struct deadline deadline,
               struct error *error);

/* Deals with the daemon's Hello. An Error frame becomes `error`. */
Wire__Frame *link_receive(struct link *link, struct arena *arena, struct deadline deadline,
                          struct error *error);

/* Sends, and receives a frame that must be of the kind `expected`. */
Wire__Frame *link_ask(struct link *link, const ProtobufCMessage *body,
                      Wire__Frame__BodyCase expected, struct arena *arena, struct deadline deadline,
                      struct error *error);

/* Marks the link broken, and returns false. */
bool link_unexpected(struct link *link, const Wire__Frame *frame, struct error *error);

#endif
