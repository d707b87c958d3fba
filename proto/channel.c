#include "proto/channel.h"

#include "base/clock.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 60 * 1024
};

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(MAX_OUTPUTS * sizeof(int))];
};

void descriptors_close(struct descriptors *descriptors)
{
    while (descriptors->count)
        close_fd(&descriptors->fds[--descriptors->count]);
}

void channel_close(struct channel *channel)
{
    close_fd(&channel->fd);
    buf_free(&channel->in);
    buf_free(&channel->out);
    descriptors_close(&channel->received);
    descriptors_close(&channel->to_send);
}

bool channel_queue(struct channel *channel, const ProtobufCMessage *body,
                   const struct descriptors *descriptors, struct error *error)
{
    struct descriptors *waiting = &channel->to_send;
    for (size_t i = 0; descriptors && i < descriptors->count; i++) {
        if (waiting->count == MAX_OUTPUTS)
            return fail(error, ERR_LIMIT, "more than %d descriptors to send", MAX_OUTPUTS);
        int copy = fcntl(descriptors->fds[i], F_DUPFD_CLOEXEC, 3);
        if (copy < 0)
            return fail_errno(error, "pass a descriptor");
        waiting->fds[waiting->count++] = copy;
    }
    return frame_pack(&channel->out, body, error);
}

static bool fail_transfer(struct error *error, const char *what)
{
    if (errno == EPIPE || errno == ECONNRESET || errno == EBADF)
        return fail(error, ERR_DAEMON, "the connection was closed");
    return fail_errno(error, "%s", what);
}

ssize_t socket_send(int fd, const void *data, size_t size, const struct descriptors *descriptors,
                    int flags)
{
    struct iovec part = {.iov_base = (void *)data, .iov_len = size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union control control;
    size_t attached = descriptors->count * sizeof(int);
    if (attached) {
        memset(&control, 0, sizeof control);
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(attached), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), descriptors->fds, attached);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(attached);
    }
    return sendmsg(fd, &message, flags | MSG_NOSIGNAL);
}

bool channel_flush(struct channel *channel, struct error *error)
{
    while (channel->out.size) {
        ssize_t sent = socket_send(channel->fd, channel->out.data, channel->out.size,
                                   &channel->to_send, MSG_DONTWAIT);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            return true;
        if (sent < 0)
            return fail_transfer(error, "send");
        descriptors_close(&channel->to_send);
        buf_drop(&channel->out, sent);
    }
    return true;
}

ssize_t socket_receive(int fd, void *data, size_t size, struct descriptors *descriptors)
{
    struct iovec part = {.iov_base = data, .iov_len = size};
    union control control;
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    descriptors->count = 0;
    ssize_t got = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got < 0)
        return got;
    for (struct cmsghdr *at = CMSG_FIRSTHDR(&message); at; at = CMSG_NXTHDR(&message, at)) {
        if (at->cmsg_level != SOL_SOCKET || at->cmsg_type != SCM_RIGHTS)
            continue;
        descriptors->count = (at->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(descriptors->fds, CMSG_DATA(at), descriptors->count * sizeof(int));
    }
    if (!(message.msg_flags & MSG_CTRUNC))
        return got;
    descriptors_close(descriptors);
    errno = EMFILE;
    return -1;
}

static bool keep_descriptors(struct channel *channel, struct descriptors *arrived,
                             struct error *error)
{
    struct descriptors *received = &channel->received;
    if (received->count + arrived->count > MAX_OUTPUTS) {
        descriptors_close(arrived);
        return fail(error, ERR_LIMIT, "more than %d descriptors were sent", MAX_OUTPUTS);
    }
    memcpy(received->fds + received->count, arrived->fds, arrived->count * sizeof(int));
    received->count += arrived->count;
    return true;
}

/* `got` is the result of a read into the room after `in`. */
static bool keep_bytes(struct channel *channel, ssize_t got, struct error *error)
{
    if (got == 0)
        errno = EPIPE;
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (got < 0 && errno == EMFILE)
        return fail(error, ERR_SYSTEM, "receive descriptors: too many open files");
    if (got <= 0)
        return fail_transfer(error, "receive");
    buf_commit(&channel->in, got);
    return true;
}

bool channel_fill(struct channel *channel, struct error *error)
{
    char *end = buf_reserve(&channel->in, READ_SIZE);
    if (!end)
        return fail_memory(error);
    struct descriptors arrived;
    size_t room = channel->in.room - channel->in.size - 1;
    if (!keep_bytes(channel, socket_receive(channel->fd, end, room, &arrived), error))
        return false;
    return keep_descriptors(channel, &arrived, error);
}

bool channel_fill_bytes(struct channel *channel, bool *descriptors_next, struct error *error)
{
    char *end = buf_reserve(&channel->in, READ_SIZE);
    if (!end)
        return fail_memory(error);
    struct iovec part = {.iov_base = end, .iov_len = channel->in.room - channel->in.size - 1};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (descriptors_next) {
        ssize_t seen = recvmsg(channel->fd, &message, MSG_DONTWAIT | MSG_PEEK);
        *descriptors_next = seen > 0 && message.msg_flags & MSG_CTRUNC;
        if (*descriptors_next)
            return true;
        if (seen <= 0)
            return keep_bytes(channel, seen, error);
        part.iov_len = seen; /* descriptors may have come since */
    }
    return keep_bytes(channel, recvmsg(channel->fd, &message, MSG_DONTWAIT), error);
}

bool channel_take_descriptors(struct channel *channel, size_t count, struct descriptors *taken,
                              struct error *error)
{
    struct descriptors *received = &channel->received;
    if (count > received->count)
        return fail(error, ERR_PROTOCOL, "a frame names %zu descriptors, but came with %zu", count,
                    received->count);
    memcpy(taken->fds, received->fds, count * sizeof(int));
    taken->count = count;
    received->count -= count;
    memmove(received->fds, received->fds + count, received->count * sizeof(int));
    return true;
}

bool deadline_wait(struct deadline deadline, int fd, short events, struct error *error)
{
    for (;;) {
        struct pollfd fds[] = {{fd, events}, {deadline.cancel, POLLIN}};
        int ready = poll(fds, 2, ms_until(deadline.at));
        if (ready < 0 && errno != EINTR)
            return fail_errno(error, "poll");
        if (fds[1].revents)
            return fail(error, ERR_CANCELLED, "cancelled");
        if (ready > 0)
            return true;
        if (now_ms() >= deadline.at)
            return fail(error, ERR_TIMEOUT, "timed out");
    }
}

static bool wait_for_peer(const struct channel *channel, short events, struct deadline deadline,
                          struct error *error)
{
    if (channel->wait)
        return channel->wait(channel, events, deadline, error);
    return deadline_wait(deadline, channel->fd, events, error);
}

bool channel_send(struct channel *channel, const ProtobufCMessage *body,
                  const struct descriptors *descriptors, struct deadline deadline,
                  struct error *error)
{
    if (!channel_queue(channel, body, descriptors, error))
        return false;
    while (channel_flush(channel, error)) {
        if (!channel->out.size)
            return true;
        if (!wait_for_peer(channel, POLLOUT, deadline, error))
            break;
    }
    return false;
}

Wire__Frame *channel_receive(struct channel *channel, struct arena *arena, struct deadline deadline,
                             struct error *error)
{
    for (;;) {
        Wire__Frame *frame;
        if (!frame_take(&channel->in, arena, &frame, error))
            return NULL;
        if (frame)
            return frame;
        if (!wait_for_peer(channel, POLLIN, deadline, error))
            return NULL;
        if (!channel_fill(channel, error))
            return NULL;
    }
}
