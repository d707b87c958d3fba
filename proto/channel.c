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

bool channel_flush(struct channel *channel, struct error *error)
{
    while (channel->out.size) {
        struct iovec data = {channel->out.data, channel->out.size};
        struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
        union control control;
        size_t size = channel->to_send.count * sizeof(int);
        if (size) {
            memset(&control, 0, sizeof control);
            control.header = (struct cmsghdr){
                .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
            memcpy(CMSG_DATA(&control.header), channel->to_send.fds, size);
            message.msg_control = &control;
            message.msg_controllen = CMSG_SPACE(size);
        }
        ssize_t sent = sendmsg(channel->fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            return true;
        if (sent < 0)
            return fail_transfer(error, "send");
        descriptors_close(&channel->to_send);
        buf_drop(&channel->out, sent);
    }
    return true;
}

static bool keep_descriptors(struct channel *channel, struct msghdr *message, struct error *error)
{
    bool too_many = false;
    for (struct cmsghdr *at = CMSG_FIRSTHDR(message); at; at = CMSG_NXTHDR(message, at)) {
        if (at->cmsg_level != SOL_SOCKET || at->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t i = 0; i < (at->cmsg_len - CMSG_LEN(0)) / sizeof(int); i++) {
            int fd;
            memcpy(&fd, CMSG_DATA(at) + i * sizeof fd, sizeof fd);
            too_many |= channel->received.count == MAX_OUTPUTS;
            if (too_many)
                close(fd);
            else
                channel->received.fds[channel->received.count++] = fd;
        }
    }
    if (too_many)
        return fail(error, ERR_LIMIT, "more than %d descriptors were sent", MAX_OUTPUTS);
    if (message->msg_flags & MSG_CTRUNC)
        return fail(error, ERR_SYSTEM, "receive descriptors: too many open files");
    return true;
}

bool channel_fill(struct channel *channel, struct error *error)
{
    char *end = buf_reserve(&channel->in, READ_SIZE);
    if (!end)
        return fail_memory(error);
    struct iovec data = {end, channel->in.room - channel->in.size - 1};
    union control control;
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(channel->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got == 0)
        errno = EPIPE;
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (got <= 0)
        return fail_transfer(error, "receive");
    buf_commit(&channel->in, got);
    return keep_descriptors(channel, &message, error);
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

bool channel_send(struct channel *channel, const ProtobufCMessage *body,
                  const struct descriptors *descriptors, struct deadline deadline,
                  struct error *error)
{
    if (!channel_queue(channel, body, descriptors, error))
        return false;
    while (channel_flush(channel, error)) {
        if (!channel->out.size)
            return true;
        if (!deadline_wait(deadline, channel->fd, POLLOUT, error))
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
        if (!deadline_wait(deadline, channel->fd, POLLIN, error))
            return NULL;
        if (!channel_fill(channel, error))
            return NULL;
    }
}
