/* A bundle's members as they travel between the CLI, which knows tar and zstd, and the daemon,
 * which does not. These block. One thread for each stream.
 *
 *     size of the content (8 bytes), size of the name (8 bytes), name, content
 *
 * Numbers have their least significant byte first. A member without a name is the last. */
#ifndef PROTO_BUNDLE_STREAM_H
#define PROTO_BUNDLE_STREAM_H

#include "base/digest.h"
#include "proto/frame.h"

#include <stdio.h>

#define MEMBER_HEADER "kerncache-bundle"
#define MEMBER_SIGNATURE "signature"

enum {
    BUNDLE_FORMAT = 1,
    MAX_MEMBER_NAME = 511,
    MAX_RECORD_BYTES = MAX_FRAME_BYTES,
    TRANSFER_BLOCK = 64 * 1024
};

struct member {
    uint64_t size;
    char name[MAX_MEMBER_NAME + 1];
};

/* The names of entry number N, "N.entry", and of its outputs, "N/NAME". */
struct member member_of_entry(uint64_t number, uint64_t size);
struct member member_of_output(uint64_t number, const Wire__Output *output);
bool member_is_output(const struct member *member);

/* Both directions of a socket. */
struct bundle_stream {
    FILE *in, *out;
    char *buffers;
};

/* Takes the socket. A wait for the peer fails after `timeout_ms`. */
bool bundle_stream_open(struct bundle_stream *stream, int socket, uint64_t timeout_ms,
                        struct error *error);
void bundle_stream_close(struct bundle_stream *stream);

bool stream_read(FILE *in, void *data, size_t size, struct error *error);
bool stream_write(FILE *out, const void *data, size_t size, struct error *error);

/* With a NULL `content`, the caller writes the content next. The last member is also flushed. */
bool member_write(FILE *out, const struct member *member, const void *content, struct error *error);
bool member_write_message(FILE *out, const char *name, const ProtobufCMessage *message,
                          struct error *error);

bool member_read(FILE *in, struct member *member, struct error *error);

/* Replaces what `content` holds, for a member of at most MAX_RECORD_BYTES. */
bool member_read_content(FILE *in, const struct member *member, struct buf *content,
                         struct error *error);

/* Adds to the digest that a bundle's signature covers: the header, then each entry. An entry holds
 * the digests of its outputs. Start from zeros. */
void bundle_digest_add(struct digest *digest, bytes_t content);

#endif
