#include "client/lib/transport/connection.h"

#include "base/files.h"
#include "client/lib/transport/library_lock.h"
#include "client/lib/transport/silence.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

struct connection *connections;

/* The child has one thread, and fork() held library_lock(), so the list is whole. */
static void close_all_in_child(void)
{
    for (struct connection *connection = connections; connection; connection = connection->next) {
        close_fd(&connection->channel.fd);
        connection->broken = true;
    }
}

static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, close_all_in_child);
}

/* Sets `ends[0]`, and with `pair` also `ends[1]`. False with errno. */
static bool make_socket(bool pair, int *ends)
{
    if (pair)
        return !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    ends[0] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return ends[0] >= 0;
}

struct connection *connection_new(int *other, struct error *error)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        *error = out_of_memory;
        return NULL;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
    int ends[2] = {-1, -1};
    library_lock(); /* no fork() may fall between the socket and its place in the list */
    if (make_socket(other != NULL, ends)) {
        *connection = (struct connection){.channel.fd = ends[0], .hello_read = other, .busy = true};
        DL_PREPEND(connections, connection);
    } else {
        error_set_errno(error, "make a socket");
        free(connection);
        connection = NULL;
    }
    library_unlock();
    if (other)
        *other = ends[1];
    return connection;
}

void connection_free_locked(struct connection *connection)
{
    DL_DELETE(connections, connection);
    channel_close(&connection->channel);
    buf_free(&connection->releases);
    free(connection->socket);
    free(connection);
}

void connection_free(struct connection *connection)
{
    if (!connection)
        return;
    library_lock();
    connection_free_locked(connection);
    library_unlock();
}

bool connection_send(struct connection *connection, const ProtobufCMessage *body,
                     const struct descriptors *descriptors, struct deadline deadline,
                     struct error *error)
{
    if (connection->broken)
        return fail(error, ERR_DAEMON, "the connection was closed");
    if (channel_send(&connection->channel, body, descriptors, deadline, error))
        return true;
    connection->broken = true;
    return error->code == ERR_DAEMON && !silence_caused(error);
}

bool connection_unexpected(struct connection *connection, const Wire__Frame *frame,
                           struct error *error)
{
    connection->broken = true;
    return fail(error, ERR_PROTOCOL, "a frame of the kind %s was not expected", frame_name(frame));
}

/* Reads the Hello that a daemon sends first. */
static bool accept_hello(struct connection *connection, const Wire__Frame *frame,
                         struct error *error)
{
    if (frame->body_case != WIRE__FRAME__BODY_HELLO)
        return connection_unexpected(connection, frame, error);
    connection->hello_read = hello_check(frame->hello, error);
    return connection->hello_read;
}

Wire__Frame *connection_receive(struct connection *connection, struct arena *arena,
                                struct deadline deadline, struct error *error)
{
    for (;;) {
        Wire__Frame *frame = channel_receive(&connection->channel, arena, deadline, error);
        if (!frame)
            break;
        if (frame->body_case == WIRE__FRAME__BODY_ERROR) {
            connection->broken |= !connection->hello_read || frame->error->code == ERR_PROTOCOL;
            fail_as_told(error, frame->error);
            return NULL;
        }
        if (connection->hello_read)
            return frame;
        if (!accept_hello(connection, frame, error))
            break;
    }
    connection->broken = true;
    return NULL;
}

Wire__Frame *connection_ask(struct connection *connection, const ProtobufCMessage *body,
                            Wire__Frame__BodyCase expected, struct arena *arena,
                            struct deadline deadline, struct error *error)
{
    if (!connection_send(connection, body, NULL, deadline, error))
        return NULL;
    Wire__Frame *frame = connection_receive(connection, arena, deadline, error);
    if (frame && frame->body_case != expected) {
        connection_unexpected(connection, frame, error);
        return NULL;
    }
    return frame;
}
