/* A connection of this process: to the daemon, or to a runner. The child of a fork() finds every
 * link closed, so that it keeps no lease or build alive. One thread uses a link at a time. */
#ifndef CLIENT_LIB_TRANSPORT_CONNECTION_H
#define CLIENT_LIB_TRANSPORT_CONNECTION_H

#include "proto/channel.h"

struct connection {
    struct channel channel;
    bool hello_read; /* the daemon's Hello has been read */
    bool broken;     /* nothing more may be sent */

    /* Under library_lock(), for client.c. */
    const void *pool; /* the client in whose pool it is idle, or NULL */
    bool busy;
    size_t holds;
    struct buf releases; /* frames to send once it is not busy */
    struct connection *prev, *next;
};

extern struct connection *connections; /* all of them, under library_lock() */

/* The library's one lock. It is never held across a wait. */
void library_lock(void);
void library_unlock(void);

/* Counts the fork()s that led to this process. */
unsigned library_fork_count(void);

/* A busy link with a new socket; with `other`, one of a pair, whose other end goes there. */
struct connection *connection_new(int *other, struct error *error);
void connection_free_locked(struct connection *connection);
void connection_free(struct connection *connection); /* takes NULL */

/* A lost connection is left for connection_receive() to find, since the peer may have said why. */
bool connection_send(struct connection *connection, const ProtobufCMessage *body,
                     const struct descriptors *descriptors, struct deadline deadline,
                     struct error *error);

/* Deals with the daemon's Hello. An Error frame becomes `error`. */
Wire__Frame *connection_receive(struct connection *connection, struct arena *arena,
                                struct deadline deadline, struct error *error);

/* Sends, and receives a frame that must be of the kind `expected`. */
Wire__Frame *connection_ask(struct connection *connection, const ProtobufCMessage *body,
                            Wire__Frame__BodyCase expected, struct arena *arena,
                            struct deadline deadline, struct error *error);

/* Marks the link broken, and returns false. */
bool connection_unexpected(struct connection *connection, const Wire__Frame *frame,
                           struct error *error);

#endif
