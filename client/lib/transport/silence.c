#include "client/lib/transport/silence.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "base/files.h"
#include "base/paths.h"
#include "client/lib/transport/silence_mark.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PROBE_AFTER_MS = 1500, /* longer than the pause between two Waiting frames */
    GIVE_UP_MS = 4500,
    WORTH_MARKING_MS = 50,
    FIRST_STEP_MS = 1, /* a hit is answered before the marks are read */
    STEP_MS = 250,
    BACKLOG_STEP_MS = 5,
    LATE_WAKE_MS = 250 /* a process that wakes later than this was suspended */
};

struct silence {
    const char *socket;
    int64_t ms;
    int64_t marked_ms; /* what other processes know already */
    bool backlog_full;
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool try_connect(int fd, const char *socket, struct error *error)
{
    struct sockaddr_un address;
    int folder = -1;
    bool ok = socket_address(&address, &folder, socket, error);
    if (ok && connect(fd, (struct sockaddr *)&address, sizeof address))
        ok = fail_errno(error, "%s", socket);
    close_fd(&folder);
    return ok;
}

/* A further connection to the socket, or NULL. */
static struct connection *connect_again(struct silence *silence)
{
    struct error error;
    struct connection *connection = connection_new(NULL, &error);
    if (!connection)
        return NULL;
    bool connected = try_connect(connection->channel.fd, silence->socket, &error);
    silence->backlog_full = !connected && error.system == EAGAIN;
    if (connected)
        return connection;
    connection_free(connection);
    return NULL;
}

static pid_t peer_pid(const struct connection *connection)
{
    struct ucred peer = {0};
    getsockopt(connection->channel.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

/* NULL if the daemon of `waiting` cannot be reached, as when another has taken its socket. */
static struct connection *start_probe(struct silence *silence, const struct connection *waiting)
{
    struct connection *probe = connect_again(silence);
    if (!probe)
        return NULL;
    if (peer_pid(probe) != peer_pid(waiting)) {
        connection_free(probe);
        return NULL;
    }
    Wire__Hello hello = hello_message();
    struct error ignored; /* a daemon that has hung up has answered */
    if (channel_queue(&probe->channel, &hello.base, NULL, &ignored))
        channel_flush(&probe->channel, &ignored);
    return probe;
}

static void leave_mark(struct silence *silence)
{
    if (silence->ms < WORTH_MARKING_MS || silence->ms <= silence->marked_ms)
        return;
    struct connection *carrier = connect_again(silence);
    if (carrier)
        silence_mark_leave(silence->socket, &carrier->channel, silence->ms);
    else if (silence->backlog_full)
        silence_mark_note_backlog(silence->socket, silence->ms);
    connection_free(carrier);
}

/* Waits up to `step_ms` for `events`, and counts that time. ERR_TIMEOUT if none came. */
static bool wait_one_step(struct silence *silence, int fd, short events, int64_t step_ms,
                          struct deadline deadline, struct error *error)
{
    int64_t start = now_ms();
    step_ms = smaller(step_ms, GIVE_UP_MS - silence->ms);
    deadline.at = smaller(deadline.at, start + step_ms);
    if (deadline_wait(deadline, fd, events, error))
        return true;
    silence->ms += smaller(now_ms() - start, step_ms + LATE_WAKE_MS);
    return false;
}

/* After a step without an answer. False if the wait is over. */
static bool may_wait_on(struct silence *silence, struct deadline deadline, struct error *error)
{
    silence->marked_ms = silence_mark_read(silence->socket, silence->backlog_full);
    if (silence->ms < silence->marked_ms)
        silence->ms = silence->marked_ms;
    if (silence->ms < GIVE_UP_MS && now_ms() < deadline.at)
        return true;
    leave_mark(silence);
    if (silence->ms < GIVE_UP_MS)
        return fail(error, ERR_TIMEOUT, "timed out");
    error_set(error, ERR_DAEMON, "the daemon on %s does not answer: it is stopped or stuck",
              silence->socket);
    error->system = ETIMEDOUT;
    return false;
}

static bool has_answered(const struct connection *probe)
{
    char byte;
    return recv(probe->channel.fd, &byte, 1, MSG_DONTWAIT) >= 0 || errno == ECONNRESET;
}

bool silence_wait(const struct connection *connection, short events, struct deadline deadline,
                  struct error *error)
{
    struct silence silence = {.socket = connection->socket};
    struct connection *probe = NULL;
    int fd = events ? connection->channel.fd : -1;
    bool ready;
    for (int64_t step_ms = connection->patient ? STEP_MS : FIRST_STEP_MS;; step_ms = STEP_MS) {
        ready = wait_one_step(&silence, fd, events, step_ms, deadline, error);
        if (ready || error->code != ERR_TIMEOUT)
            break;
        if (probe && has_answered(probe)) {
            connection_free(probe);
            probe = NULL;
            silence.ms = 0;
        }
        if (!may_wait_on(&silence, deadline, error))
            break;
        if (!probe && silence.ms >= PROBE_AFTER_MS)
            probe = start_probe(&silence, connection);
    }
    connection_free(probe);
    return ready;
}

static bool wait_on_channel(const struct channel *channel, short events, struct deadline deadline,
                            struct error *error)
{
    return silence_wait(container_of(channel, struct connection, channel), events, deadline, error);
}

bool silence_connect(struct connection *connection, const char *socket, struct deadline deadline,
                     struct error *error)
{
    struct silence silence = {.socket = socket, .backlog_full = true};
    while (!try_connect(connection->channel.fd, socket, error)) {
        if (error->system != EAGAIN)
            return false;
        if (!may_wait_on(&silence, deadline, error))
            return false;
        wait_one_step(&silence, -1, 0, BACKLOG_STEP_MS, deadline, error);
        if (error->code != ERR_TIMEOUT)
            return false;
    }
    connection->socket = strdup(socket);
    if (!connection->socket)
        return fail_memory(error);
    connection->channel.wait = wait_on_channel;
    return true;
}

bool silence_caused(const struct error *error)
{
    return error->code == ERR_DAEMON && error->system == ETIMEDOUT;
}
