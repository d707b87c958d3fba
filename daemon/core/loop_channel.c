#include "daemon/core/loop_channel.h"

#include "base/clock.h"
#include "base/container_of.h"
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

/* The socket from `start_receiver`. While a connection has a relay, its own socket is not read. */
struct relay {
    uv_poll_t poll;
    int fd;
};

struct loop_channel {
    uv_poll_t poll;
    struct channel channel;
    const struct loop_channel_handlers *handlers;
    void *data;
    struct relay *relay;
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

static void on_relay_closed(uv_handle_t *handle)
{
    struct relay *relay = container_of(handle, struct relay, poll);
    close_fd(&relay->fd);
    free(relay);
}

static void end_relay(struct loop_channel *conn)
{
    if (conn->relay)
        uv_close((uv_handle_t *)&conn->relay->poll, on_relay_closed);
    conn->relay = NULL;
}

void loop_channel_close(struct loop_channel *conn)
{
    end_relay(conn);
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
    int events = conn->relay ? 0 : UV_READABLE;
    if (channel->out.size)
        events = UV_WRITABLE;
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

/* `ok` and `error` are those of a read or write. */
static void go_on(struct loop_channel *conn, bool ok, struct error *error)
{
    if (ok)
        ok = deliver_frames(conn, error);
    if (ok) {
        update_polling(conn);
    } else if (error->code == ERR_DAEMON) {
        loop_channel_close(conn);
    } else {
        log_warning("dropping a connection: %s", error->message);
        loop_channel_refuse(conn, error);
    }
}

static void on_relayed(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct loop_channel *conn = poll->data;
    struct error error;
    int socket = conn->channel.fd;
    conn->channel.fd = conn->relay->fd;
    bool ok = channel_fill(&conn->channel, &error);
    conn->channel.fd = socket;
    end_relay(conn);
    if (!ok && error.code == ERR_DAEMON)
        error_set(&error, ERR_SYSTEM, "the descriptors could not be received");
    go_on(conn, ok, &error);
}

static bool start_relay(struct loop_channel *conn, struct error *error)
{
    int fd = conn->handlers->start_receiver(conn->data, conn->channel.fd, error);
    if (fd < 0)
        return false;
    struct relay *relay = malloc(sizeof *relay);
    if (!relay || uv_poll_init(uv_default_loop(), &relay->poll, fd)) {
        close_fd(&fd);
        free(relay);
        return fail_memory(error);
    }
    relay->fd = fd;
    relay->poll.data = conn;
    conn->relay = relay;
    uv_poll_start(&relay->poll, UV_READABLE, on_relayed);
    return true;
}

static bool read_socket(struct loop_channel *conn, struct error *error)
{
    if (conn->relay)
        return true;
    if (!conn->handlers->start_receiver)
        return channel_fill(&conn->channel, error);
    if (!conn->handlers->expects_descriptors(conn->data))
        return channel_fill_bytes(&conn->channel, NULL, error);
    bool descriptors_next;
    if (!channel_fill_bytes(&conn->channel, &descriptors_next, error))
        return false;
    if (descriptors_next)
        return start_relay(conn, error);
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
        ok = read_socket(conn, &error);
    go_on(conn, ok, &error);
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
    bool under_way = conn->channel.in.size || conn->channel.out.size || conn->relay;
    return under_way ? now_ms() - conn->progress_at : 0;
}
