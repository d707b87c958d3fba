#include "proto/frame.h"

#include <endian.h>
#include <string.h>

enum {
    HEADER = sizeof(uint32_t)
};

/* Unpacked, a run of empty messages is many times its size on the wire. */
#define UNPACK_LIMIT(size) (4 * (size_t)(size) + 16 * MIB)

static void *allocate_in_arena(void *arena, size_t size)
{
    return arena_raw(arena, size);
}

static void free_nothing(void *arena, void *pointer)
{
    (void)arena, (void)pointer;
}

bytes_t message_pack(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *data = arena_raw(arena, protobuf_c_message_get_packed_size(message));
    return bytes_of(data, data ? protobuf_c_message_pack(message, data) : 0);
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes_t bytes)
{
    ProtobufCAllocator allocator = {
        .alloc = allocate_in_arena, .free = free_nothing, .allocator_data = arena};
    size_t limit = arena->limit;
    if (!limit)
        arena->limit = arena->size + UNPACK_LIMIT(bytes.len);
    void *message = protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
    arena->limit = limit;
    return message;
}

void *message_copy(struct arena *arena, const ProtobufCMessage *message)
{
    struct arena scratch = {0};
    bytes_t bytes = message_pack(&scratch, message);
    void *copy = bytes.data ? message_unpack(arena, message->descriptor, bytes) : NULL;
    arena_free(&scratch);
    arena->failed |= !copy;
    return copy;
}

bool frame_pack(struct buf *out, const ProtobufCMessage *body, struct error *error)
{
    const ProtobufCFieldDescriptor *field = wire__frame__descriptor.fields;
    while (field->descriptor != body->descriptor)
        field++;
    Wire__Frame frame = WIRE__FRAME__INIT;
    frame.body_case = field->id;
    memcpy((char *)&frame + field->offset, &body, sizeof body);

    size_t size = wire__frame__get_packed_size(&frame);
    if (size > MAX_FRAME_BYTES)
        return fail(error, ERR_LIMIT, "a frame of %zu bytes is over the limit of %d", size,
                    MAX_FRAME_BYTES);
    char *end = buf_reserve(out, HEADER + size);
    if (!end)
        return fail_memory(error);
    uint32_t header = htole32(size);
    memcpy(end, &header, HEADER);
    wire__frame__pack(&frame, (uint8_t *)end + HEADER);
    buf_commit(out, HEADER + size);
    return true;
}

bool frame_take(struct buf *in, struct arena *arena, Wire__Frame **frame, struct error *error)
{
    *frame = NULL;
    uint32_t size;
    if (in->size < HEADER)
        return true;
    memcpy(&size, in->data, HEADER);
    size = le32toh(size);
    if (size > MAX_FRAME_BYTES)
        return fail(error, ERR_LIMIT, "a frame of %u bytes is over the limit of %d", size,
                    MAX_FRAME_BYTES);
    if (in->size - HEADER < size)
        return true;
    *frame = message_unpack(arena, &wire__frame__descriptor, bytes_of(in->data + HEADER, size));
    buf_drop(in, HEADER + size);
    if (*frame)
        return true;
    if (arena->failed)
        return fail_memory(error);
    return fail(error, ERR_PROTOCOL, "a frame of %u bytes is malformed", size);
}

static const ProtobufCFieldDescriptor *body_field(const Wire__Frame *frame)
{
    return protobuf_c_message_descriptor_get_field(&wire__frame__descriptor, frame->body_case);
}

const char *frame_name(const Wire__Frame *frame)
{
    const ProtobufCFieldDescriptor *field = body_field(frame);
    return field ? field->name : "unknown";
}

bool fail_as_told(struct error *error, const Wire__Error *told)
{
    return fail(error, told->code ? told->code : ERR_PROTOCOL, "%s", told->message);
}

Wire__Error error_message(const struct error *error)
{
    Wire__Error message = WIRE__ERROR__INIT;
    message.code = error->code;
    message.message = (char *)error->message;
    return message;
}

Wire__Hello hello_message(void)
{
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.version = PROTOCOL_VERSION;
    hello.oldest_version = PROTOCOL_OLDEST_VERSION;
    hello.release = KERNCACHE_VERSION;
    return hello;
}

bool hello_check(const Wire__Hello *hello, struct error *error)
{
    if (hello->version >= PROTOCOL_OLDEST_VERSION && hello->oldest_version <= PROTOCOL_VERSION)
        return true;
    return fail(error, ERR_PROTOCOL,
                "no protocol version in common: release %s speaks %u to %u, and %s speaks %d to %d",
                hello->release, hello->oldest_version, hello->version, KERNCACHE_VERSION,
                PROTOCOL_OLDEST_VERSION, PROTOCOL_VERSION);
}
