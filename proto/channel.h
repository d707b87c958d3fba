/* Frames and descriptors over a Unix stream socket. One thread at a time for each direction.
 *
 * A connection that the peer has closed gives ERR_DAEMON. Descriptors arrive no later than their
 * frame, and wait in `received` in order. */
#ifndef PROTO_CHANNEL_H
#define PROTO_CHANNEL_H

#include "proto/frame.h"

#include <sys/types.h>

struct descriptors {
    int fds[MAX_OUTPUTS];
    size_t count;
};

void descriptors_close(struct descriptors *descriptors);

/* When a blocking call gives up: at a time of now_ms(), or once `cancel` (or -1) is readable. */
struct deadline {
    int64_t at;
    int cancel;
};

/* One sendmsg() or recvmsg(), without allocation; -1 with errno. socket_receive() never blocks. */
ssize_t socket_send(int fd, const void *data, size_t size, const struct descriptors *descriptors,
                    int flags);
ssize_t socket_receive(int fd, void *data, size_t size, struct descriptors *descriptors);

struct channel {
    int fd;
    struct buf in, out;
    struct descriptors received, to_send;
    /* Optional: the blocking calls wait with this instead of deadline_wait(). */
    bool (*wait)(const struct channel *channel, short events, struct deadline deadline,
                 struct error *error);
};

void channel_close(struct channel *channel);

/* These never block. channel_queue() duplicates the descriptors, which may be NULL. */
bool channel_queue(struct channel *channel, const ProtobufCMessage *body,
                   const struct descriptors *descriptors, struct error *error);
bool channel_flush(struct channel *channel, struct error *error); /* some may remain in `out` */
bool channel_fill(struct channel *channel, struct error *error);  /* reads what has arrived */

/* Like channel_fill(), but no descriptor enters the process. With `descriptors_next` as NULL, the
 * kernel drops them. Otherwise it is set where some are next, and nothing is read then. */
bool channel_fill_bytes(struct channel *channel, bool *descriptors_next, struct error *error);

/* Moves the next `count` descriptors to the caller. */
bool channel_take_descriptors(struct channel *channel, size_t count, struct descriptors *taken,
                              struct error *error);

bool channel_send(struct channel *channel, const ProtobufCMessage *body,
                  const struct descriptors *descriptors, struct deadline deadline,
                  struct error *error);
Wire__Frame *channel_receive(struct channel *channel, struct arena *arena, struct deadline deadline,
                             struct error *error);

/* Waits for `events` on `fd`. */
bool deadline_wait(struct deadline deadline, int fd, short events, struct error *error);

#endif
