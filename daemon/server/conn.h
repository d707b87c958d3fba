/* A channel on the loop: to a client or to a runner. A peer that stops reading or writing holds up
 * nobody. Loop thread. */
#ifndef DAEMON_SERVER_CONN_H
#define DAEMON_SERVER_CONN_H

#include "proto/channel.h"

struct conn;

struct conn_handlers {
    /* The frame lives in `arena`, which is freed afterwards unless the handler moves it away. */
    void (*frame)(void *data, Wire__Frame *frame, struct arena *arena);
    /* Always called, once, and never from within another call on this module. */
    void (*closed)(void *data);
};

/* Takes the socket, also when it returns NULL for lack of memory. */
struct conn *conn_open(int socket, const struct conn_handlers *handlers, void *data);

/* A failure closes the connection. `descriptors` may be NULL, and stay the caller's. */
void conn_send(struct conn *conn, const ProtobufCMessage *body,
               const struct descriptors *descriptors);
void conn_send_error(struct conn *conn, const struct error *error);

bool conn_take_descriptors(struct conn *conn, size_t count, struct descriptors *taken,
                           struct error *error);

/* No more frames come. Both may be repeated. conn_refuse() first tells the peer why. */
void conn_close(struct conn *conn);
void conn_refuse(struct conn *conn, const struct error *error);

bool conn_is_open(const struct conn *conn);

/* For how long a frame has been stuck half received or half sent, in milliseconds. */
int64_t conn_stalled_for(const struct conn *conn);

#endif
