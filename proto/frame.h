/* Messages to bytes and back. No I/O. Any thread. */
#ifndef PROTO_FRAME_H
#define PROTO_FRAME_H

#include "base/arena.h"
#include "base/buf.h"
#include "proto/limits.h"
#include "wire.pb-c.h"

typedef ProtobufCBinaryData bytes_t;

static inline bytes_t bytes_of(const void *data, size_t size)
{
    return (bytes_t){.len = size, .data = (uint8_t *)data};
}

static inline bytes_t bytes_of_buf(const struct buf *buf)
{
    return bytes_of(buf->data, buf->size);
}

/* The results live in the arena. Unpacking gives NULL for bytes that are no such message. */
bytes_t message_pack(struct arena *arena, const ProtobufCMessage *message);
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes_t bytes);
void *message_copy(struct arena *arena, const ProtobufCMessage *message);

/* Appends a frame around `body`, which is any message that a Frame can hold. */
bool frame_pack(struct buf *out, const ProtobufCMessage *body, struct error *error);

/* Moves the first frame of `in` to the arena. `*frame` stays NULL while more bytes are needed. */
bool frame_take(struct buf *in, struct arena *arena, Wire__Frame **frame, struct error *error);

/* The name of the message in a frame. A kind from a later release gives "unknown". */
const char *frame_name(const Wire__Frame *frame);

/* Fills `error` from an Error message, and returns false. */
bool fail_as_told(struct error *error, const Wire__Error *told);
Wire__Error error_message(const struct error *error); /* points into `error` */

/* This release's Hello, without features, and whether a peer's has a version in common with it. */
Wire__Hello hello_message(void);
bool hello_check(const Wire__Hello *hello, struct error *error);

#endif
