/* A connection of this process: to the daemon, or to a runner. The child of a fork() finds every
 * connection closed, so that the child keeps no lease or build alive. One thread uses a connection
 * at a time. */
#ifndef CLIENT_LIB_TRANSPORT_CONNECTION_H
#define CLIENT_LIB_TRANSPORT_CONNECTION_H

#include "proto/channel.h"

struct connection {
    struct channel channel;
    char *socket;   /* the daemon's; NULL on a connection to a runner */
    bool patient;   /* a daemon that is marked as silent gets a moment to show that it runs again */
    bool on_demand; /* this process would start a daemon if this one were gone */
    bool hello_read; /* the daemon's Hello has been read */
    bool broken;     /* nothing more may be sent */

    /* Under library_lock(), for api/client.c. */
    const void *pool;    /* the client in whose pool the connection is idle, or NULL */
    bool busy;           /* a thread is using the connection */
    size_t holds;        /* results whose entries the daemon holds for this connection */
    struct buf releases; /* Release frames to send once `busy` is false */
    struct connection *prev, *next;
};

extern struct connection *connections; /* all of this process, under library_lock() */

/* A busy connection with a new socket; with `other`, one of a pair, whose other end goes there. */
struct connection *connection_new(int *other, struct error *error);
void connection_free_locked(struct connection *connection);
void connection_free(struct connection *connection); /* takes NULL */

/* A lost connection is left for connection_receive() to find, since the peer may have said why. */
bool connection_send(struct connection *connection, const ProtobufCMessage *body,
                     const struct descriptors *descriptors, struct deadline deadline,
                     struct error *error);

/* The next frame after the daemon's Hello, or NULL. An Error frame becomes `error`. */
Wire__Frame *connection_receive(struct connection *connection, struct arena *arena,
                                struct deadline deadline, struct error *error);

/* Sends, and receives a frame that must be of the kind `expected`. */
Wire__Frame *connection_ask(struct connection *connection, const ProtobufCMessage *body,
                            Wire__Frame__BodyCase expected, struct arena *arena,
                            struct deadline deadline, struct error *error);

/* Marks the connection broken, and returns false. */
bool connection_unexpected(struct connection *connection, const Wire__Frame *frame,
                           struct error *error);

#endif
