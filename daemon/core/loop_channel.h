/* A channel on the loop: to a client or to a runner. A peer that stops reading or writing holds up
 * nobody. Loop thread. */
#ifndef DAEMON_CORE_LOOP_CHANNEL_H
#define DAEMON_CORE_LOOP_CHANNEL_H

#include "proto/channel.h"

struct loop_channel;

struct loop_channel_handlers {
    /* The frame lives in `arena`, which is freed afterwards unless the handler moves it away. */
    void (*frame)(void *data, Wire__Frame *frame, struct arena *arena);
    /* Always called, once, and never from within another call on this module. */
    void (*closed)(void *data);

    /* Both or neither: for a peer whose descriptors must not enter the daemon. Descriptors that are
     * not expected are dropped. For others, `start_receiver` returns a socket from which the peer's
     * next bytes and safe descriptors are read instead, or -1. */
    bool (*expects_descriptors)(void *data);
    int (*start_receiver)(void *data, int socket, struct error *error);
};

/* Takes the socket, also when it returns NULL for lack of memory. */
struct loop_channel *loop_channel_open(int socket, const struct loop_channel_handlers *handlers,
                                       void *data);

/* A failure closes the connection. `descriptors` may be NULL, and stay the caller's. */
void loop_channel_send(struct loop_channel *conn, const ProtobufCMessage *body,
                       const struct descriptors *descriptors);
void loop_channel_send_error(struct loop_channel *conn, const struct error *error);

bool loop_channel_take_descriptors(struct loop_channel *conn, size_t count,
                                   struct descriptors *taken, struct error *error);

/* No more frames come. Both may be repeated. loop_channel_refuse() first tells the peer why. */
void loop_channel_close(struct loop_channel *conn);
void loop_channel_refuse(struct loop_channel *conn, const struct error *error);

bool loop_channel_is_open(const struct loop_channel *conn);

/* For how long a frame has been stuck half received or half sent, in milliseconds. */
int64_t loop_channel_stalled_for(const struct loop_channel *conn);

#endif
