/* Frames and descriptors over a Unix stream socket. One thread at a time for each direction.
 *
 * A connection that the peer has closed gives ERR_DAEMON. Descriptors arrive no later than their
 * frame, and wait in `received` in order. */
#ifndef PROTO_CHANNEL_H
#define PROTO_CHANNEL_H

#include "proto/frame.h"

struct descriptors {
    int fds[MAX_OUTPUTS];
    size_t count;
};

void descriptors_close(struct descriptors *descriptors);

struct channel {
    int fd;
    struct buf in, out;
    struct descriptors received, to_send;
};

void channel_close(struct channel *channel);

/* These never block. channel_queue() duplicates the descriptors, which may be NULL. */
bool channel_queue(struct channel *channel, const ProtobufCMessage *body,
                   const struct descriptors *descriptors, struct error *error);
bool channel_flush(struct channel *channel, struct error *error); /* some may remain in `out` */
bool channel_fill(struct channel *channel, struct error *error);  /* reads what has arrived */

/* Moves the next `count` descriptors to the caller. */
bool channel_take_descriptors(struct channel *channel, size_t count, struct descriptors *taken,
                              struct error *error);

/* When a blocking call gives up: at a time of now_ms(), or once `cancel` (or -1) is readable. */
struct deadline {
    int64_t at;
    int cancel;
};

bool channel_send(struct channel *channel, const ProtobufCMessage *body,
                  const struct descriptors *descriptors, struct deadline deadline,
                  struct error *error);
Wire__Frame *channel_receive(struct channel *channel, struct arena *arena, struct deadline deadline,
                             struct error *error);

/* Waits for `events` on `fd`. */
bool deadline_wait(struct deadline deadline, int fd, short events, struct error *error);

#endif
