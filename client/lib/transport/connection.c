#include "client/lib/transport/connection.h"

#include "base/files.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

struct link *links;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

void links_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void in_child(void)
{
    generation++;
    for (struct link *link = links; link; link = link->next) {
        close_fd(&link->channel.fd);
        link->broken = true;
    }
    links_unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock, links_unlock, in_child);
}

void links_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    lock();
}

unsigned links_generation(void)
{
    links_lock();
    unsigned now = generation;
    links_unlock();
    return now;
}

struct link *link_new(int *other, struct error *error)
{
    struct link *link = calloc(1, sizeof *link);
    if (!link) {
        *error = out_of_memory;
        return NULL;
    }
    int ends[2] = {-1, -1};
    links_lock(); /* no fork() may fall between the socket and its place in the list */
    if (other ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
              : (ends[0] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) >= 0) {
        *link = (struct link){.channel.fd = ends[0], .greeted = other, .busy = true};
        DL_PREPEND(links, link);
    } else {
        error_set_errno(error, "make a socket");
        free(link);
        link = NULL;
    }
    links_unlock();
    if (other)
        *other = ends[1];
    return link;
}

void link_free_locked(struct link *link)
{
    DL_DELETE(links, link);
    channel_close(&link->channel);
    buf_free(&link->releases);
    free(link);
}

void link_free(struct link *link)
{
    if (!link)
        return;
    links_lock();
    link_free_locked(link);
    links_unlock();
}

bool link_send(struct link *link, const ProtobufCMessage *body,
               const struct descriptors *descriptors, struct deadline deadline, struct error *error)
{
    if (link->broken)
        return fail(error, ERR_DAEMON, "the connection was closed");
    if (channel_send(&link->channel, body, descriptors, deadline, error))
        return true;
    link->broken = true;
    return error->code == ERR_DAEMON;
}

bool link_unexpected(struct link *link, const Wire__Frame *frame, struct error *error)
{
    link->broken = true;
    return fail(error, ERR_PROTOCOL, "a frame of the kind %s was not expected", frame_name(frame));
}

Wire__Frame *link_receive(struct link *link, struct arena *arena, struct deadline deadline,
                          struct error *error)
{
    for (Wire__Frame *frame; (frame = channel_receive(&link->channel, arena, deadline, error));) {
        if (frame->body_case == WIRE__FRAME__BODY_ERROR) {
            link->broken |= !link->greeted || frame->error->code == ERR_PROTOCOL;
            fail_as_told(error, frame->error);
            return NULL;
        }
        if (link->greeted)
            return frame;
        if (frame->body_case == WIRE__FRAME__BODY_HELLO ? !hello_check(frame->hello, error)
                                                        : !link_unexpected(link, frame, error))
            break;
        link->greeted = true;
    }
    link->broken = true;
    return NULL;
}

Wire__Frame *link_ask(struct link *link, const ProtobufCMessage *body,
                      Wire__Frame__BodyCase expected, struct arena *arena, struct deadline deadline,
                      struct error *error)
{
    Wire__Frame *frame = link_send(link, body, NULL, deadline, error)
                             ? link_receive(link, arena, deadline, error)
                             : NULL;
    return frame && (frame->body_case == expected || link_unexpected(link, frame, error)) ? frame
                                                                                          : NULL;
}
