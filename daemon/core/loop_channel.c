#include "daemon/core/loop_channel.h"

#include "base/clock.h"
#include "base/files.h"
#include "daemon/core/log.h"

#include <assert.h>
#include <stdlib.h>
#include <uv.h>

/* For the partly received frames of all connections. Past this many bytes, only small frames get
 * through. */
#define INPUT_BUDGET (8 * (size_t)MAX_FRAME_BYTES)

enum {
    SMALL_FRAME = 256 * 1024
};

struct loop_channel {
    uv_poll_t poll;
    struct channel channel;
    const struct loop_channel_handlers *handlers;
    void *data;
    int events;
    size_t counted; /* this connection's share of `buffered` */
    int64_t progress_at;
};

static size_t buffered;

bool loop_channel_is_open(const struct loop_channel *conn)
{
    return !uv_is_closing((const uv_handle_t *)&conn->poll);
}

static void on_closed(uv_handle_t *handle)
{
    struct loop_channel *conn = handle->data;
    assert(buffered >= conn->counted);
    buffered -= conn->counted;
    channel_close(&conn->channel);
    conn->handlers->closed(conn->data);
    free(conn);
}

void loop_channel_close(struct loop_channel *conn)
{
    if (loop_channel_is_open(conn))
        uv_close((uv_handle_t *)&conn->poll, on_closed);
}

static void on_poll(uv_poll_t *poll, int status, int events);

/* While replies are backed up, no more requests are read. An idle connection keeps no buffer. */
static void update_polling(struct loop_channel *conn)
{
    struct channel *channel = &conn->channel;
    if (!channel->out.size)
        buf_free(&channel->out);
    int events = channel->out.size ? UV_WRITABLE : UV_READABLE;
    if (!loop_channel_is_open(conn) || events == conn->events)
        return;
    conn->events = events;
    uv_poll_start(&conn->poll, events, on_poll);
}

void loop_channel_send(struct loop_channel *conn, const ProtobufCMessage *body,
                       const struct descriptors *descriptors)
{
    struct error error;
    if (!loop_channel_is_open(conn))
        return;
    if (!conn->channel.out.size)
        conn->progress_at = now_ms();
    if (!channel_queue(&conn->channel, body, descriptors, &error)) {
        log_warning("send %s: %s", body->descriptor->short_name, error.message);
        if (body->descriptor != &wire__error__descriptor)
            loop_channel_send_error(conn, &error);
        loop_channel_close(conn);
    } else if (!channel_flush(&conn->channel, &error)) {
        /* What the peer sent before it hung up, such as Accept, is still to be read. */
        conn->channel.out.size = 0;
        descriptors_close(&conn->channel.to_send);
        if (error.code != ERR_DAEMON)
            loop_channel_close(conn);
    }
    update_polling(conn);
}

void loop_channel_send_error(struct loop_channel *conn, const struct error *error)
{
    Wire__Error message = error_message(error);
    loop_channel_send(conn, &message.base, NULL);
}

void loop_channel_refuse(struct loop_channel *conn, const struct error *error)
{
    loop_channel_send_error(conn, error);
    loop_channel_close(conn);
}

bool loop_channel_take_descriptors(struct loop_channel *conn, size_t count,
                                   struct descriptors *taken, struct error *error)
{
    return channel_take_descriptors(&conn->channel, count, taken, error);
}

static bool deliver_frames(struct loop_channel *conn, struct error *error)
{
    struct buf *in = &conn->channel.in;
    for (bool more = true; more && loop_channel_is_open(conn) && !conn->channel.out.size;) {
        struct arena arena = {0};
        Wire__Frame *frame;
        bool ok = frame_take(in, &arena, &frame, error);
        more = frame != NULL;
        if (frame)
            conn->handlers->frame(conn->data, frame, &arena);
        arena_free(&arena);
        if (!ok)
            return false;
    }
    if (!in->size)
        buf_free(in);
    buffered += in->size - conn->counted;
    conn->counted = in->size;
    if (in->size > SMALL_FRAME && buffered > INPUT_BUDGET)
        return fail(error, ERR_LIMIT, "too many large frames are arriving at once; try again");
    return true;
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct loop_channel *conn = poll->data;
    struct error error;
    conn->progress_at = now_ms();
    if (status < 0) /* libuv has stopped polling; a reset comes after the last bytes */
        conn->events = 0;
    bool ok;
    if (conn->channel.out.size)
        ok = channel_flush(&conn->channel, &error);
    else
        ok = channel_fill(&conn->channel, &error);
    if (ok)
        ok = deliver_frames(conn, &error);
    if (ok) {
        update_polling(conn);
    } else if (error.code == ERR_DAEMON) {
        loop_channel_close(conn);
    } else {
        log_warning("dropping a connection: %s", error.message);
        loop_channel_refuse(conn, &error);
    }
}

struct loop_channel *loop_channel_open(int socket, const struct loop_channel_handlers *handlers,
                                       void *data)
{
    struct loop_channel *conn = calloc(1, sizeof *conn);
    if (!conn || uv_poll_init(uv_default_loop(), &conn->poll, socket)) {
        close_fd(&socket);
        free(conn);
        return NULL;
    }
    conn->poll.data = conn;
    conn->channel.fd = socket;
    conn->handlers = handlers;
    conn->data = data;
    update_polling(conn);
    return conn;
}

int64_t loop_channel_stalled_for(const struct loop_channel *conn)
{
    return conn->channel.in.size || conn->channel.out.size ? now_ms() - conn->progress_at : 0;
}
