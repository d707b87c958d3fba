#include "proto/bundle_stream.h"

#include "base/files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>

struct member member_of_entry(uint64_t number, uint64_t size)
{
    struct member member = {size};
    snprintf(member.name, sizeof member.name, "%" PRIu64 ".entry", number);
    return member;
}

struct member member_of_output(uint64_t number, const Wire__Output *output)
{
    struct member member = {output->size};
    snprintf(member.name, sizeof member.name, "%" PRIu64 "/%s", number, output->name);
    return member;
}

bool member_is_output(const struct member *member)
{
    return strchr(member->name, '/');
}

bool bundle_stream_open(struct bundle_stream *stream, int socket, uint64_t timeout_ms,
                        struct error *error)
{
    struct timeval timeout = {(time_t)(timeout_ms / 1000), (long)(timeout_ms % 1000) * 1000};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    *stream = (struct bundle_stream){fdopen(socket, "r"), copy < 0 ? NULL : fdopen(copy, "w"),
                                     malloc(2 * TRANSFER_BLOCK)};
    if (stream->in && stream->out && stream->buffers) {
        setvbuf(stream->in, stream->buffers, _IOFBF, TRANSFER_BLOCK);
        setvbuf(stream->out, stream->buffers + TRANSFER_BLOCK, _IOFBF, TRANSFER_BLOCK);
        return true;
    }
    error_set_errno(error, "open the transfer's socket");
    if (!stream->in)
        close_fd(&socket);
    if (!stream->out)
        close_fd(&copy);
    bundle_stream_close(stream);
    return false;
}

void bundle_stream_close(struct bundle_stream *stream)
{
    if (stream->out) {
        shutdown(fileno(stream->out), SHUT_RDWR); /* else fclose() would wait to send the buffer */
        fclose(stream->out);
    }
    if (stream->in)
        fclose(stream->in);
    free(stream->buffers);
    *stream = (struct bundle_stream){0};
}

static bool fail_transfer(FILE *stream, struct error *error)
{
    if (feof(stream) || errno == EPIPE || errno == ECONNRESET)
        return fail(error, ERR_DAEMON, "the other side broke off the transfer");
    if (errno == EAGAIN)
        return fail(error, ERR_TIMEOUT, "the transfer stalled");
    return fail_errno(error, "transfer");
}

bool stream_read(FILE *in, void *data, size_t size, struct error *error)
{
    /* With a timeout on the socket, a signal interrupts a read whatever its handler's flags. */
    for (size_t done = 0;;) {
        done += fread((char *)data + done, 1, size - done, in);
        if (done == size)
            return true;
        if (feof(in) || errno != EINTR)
            return fail_transfer(in, error);
        clearerr(in);
    }
}

bool stream_write(FILE *out, const void *data, size_t size, struct error *error)
{
    if (fwrite(data, 1, size, out) != size)
        return fail_transfer(out, error);
    return true;
}

bool member_write(FILE *out, const struct member *member, const void *content, struct error *error)
{
    size_t length = strlen(member->name);
    uint64_t sizes[] = {htole64(member->size), htole64(length)};
    if (!stream_write(out, sizes, sizeof sizes, error))
        return false;
    if (!stream_write(out, member->name, length, error))
        return false;
    if (content && !stream_write(out, content, member->size, error))
        return false;
    if (!length && fflush(out))
        return fail_transfer(out, error);
    return true;
}

bool member_write_message(FILE *out, const char *name, const ProtobufCMessage *message,
                          struct error *error)
{
    struct arena arena = {0};
    bytes_t content = message_pack(&arena, message);
    struct member member = {content.len};
    snprintf(member.name, sizeof member.name, "%s", name);
    bool ok = arena.failed ? fail_memory(error) : member_write(out, &member, content.data, error);
    arena_free(&arena);
    return ok;
}

bool member_read(FILE *in, struct member *member, struct error *error)
{
    uint64_t sizes[2];
    if (!stream_read(in, sizes, sizeof sizes, error))
        return false;
    uint64_t length = le64toh(sizes[1]);
    if (length > MAX_MEMBER_NAME)
        return fail(error, ERR_PROTOCOL, "a member's name has over %d bytes", MAX_MEMBER_NAME);
    member->size = le64toh(sizes[0]);
    member->name[length] = '\0';
    return stream_read(in, member->name, length, error);
}

bool member_read_content(FILE *in, const struct member *member, struct buf *content,
                         struct error *error)
{
    if (member->size > MAX_RECORD_BYTES)
        return fail(error, ERR_LIMIT, "'%s' has over %d bytes", member->name, MAX_RECORD_BYTES);
    content->size = 0;
    char *room = buf_reserve(content, member->size);
    if (!room)
        return fail_memory(error);
    if (!stream_read(in, room, member->size, error))
        return false;
    buf_commit(content, member->size);
    return true;
}

void bundle_digest_add(struct digest *digest, bytes_t content)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, "kerncache bundle 1");
    hasher_field(&hasher, digest, sizeof *digest);
    hasher_field(&hasher, content.data, content.len);
    *digest = hasher_finish(&hasher);
}
