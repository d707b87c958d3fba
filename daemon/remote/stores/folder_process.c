#include "daemon/remote/stores/folder_process.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "daemon/remote/stores/abandon.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

struct folder_process {
    pid_t pid;
    int socket;
};

static bool spawn(struct folder_process *process, const char *folder, struct error *error)
{
    char program[PATH_MAX];
    int ends[2];
    if (!installed_path(program, INSTALLED_HELPERS "/kerncache-folder", error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_errno(error, "start %s", program);
    process->socket = ends[0];
    process->pid = process_spawn(
        &(struct spawn_options){.argv = (char *[]){program, FOLDER_PROTOCOL, (char *)folder, NULL},
                                .fds = (int[]){ends[1], SPAWN_DEV_NULL, SPAWN_DEV_NULL},
                                .fd_count = 3,
                                .close_other_fds = true,
                                .detached = true});
    close_fd(&ends[1]);
    if (process->pid >= 0)
        return true;
    close_fd(&process->socket);
    return fail_errno(error, "start %s", program);
}

struct folder_process *folder_process_start(const char *folder, struct error *error)
{
    if (!abandon_has_room(error))
        return NULL;
    struct folder_process *process = malloc(sizeof *process);
    if (!process) {
        *error = out_of_memory;
        return NULL;
    }
    if (spawn(process, folder, error))
        return process;
    free(process);
    return NULL;
}

void folder_process_free(struct folder_process *process)
{
    if (!process)
        return;
    close_fd(&process->socket);
    abandon_process(process->pid);
    free(process);
}

/* Sends `data` if `direction` is POLLOUT, and fills it if that is POLLIN. */
static bool transfer(int socket, short direction, void *data, size_t size, struct deadline deadline,
                     struct error *error)
{
    for (char *at = data; size;) {
        ssize_t moved = direction == POLLOUT ? send(socket, at, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                             : recv(socket, at, size, MSG_DONTWAIT);
        if (moved > 0) {
            at += moved;
            size -= moved;
        } else if (!moved || errno != EAGAIN) {
            return fail(error, ERR_DAEMON, "kerncache-folder has ended");
        } else if (!deadline_wait(deadline, socket, direction, error)) {
            return fail_within(error, "wait for the filesystem");
        }
    }
    return true;
}

bool folder_process_ask(struct folder_process *process, const struct folder_request *request,
                        const void *body, struct folder_reply *reply, struct buf *content,
                        struct deadline deadline, struct error *error)
{
    int socket = process->socket;
    if (!transfer(socket, POLLOUT, (void *)request, sizeof *request, deadline, error))
        return false;
    if (!transfer(socket, POLLOUT, (void *)body, request->size, deadline, error))
        return false;
    if (!transfer(socket, POLLIN, reply, sizeof *reply, deadline, error))
        return false;
    if (reply->error.code) {
        *error = reply->error;
        return false;
    }
    if (!reply->size)
        return true;
    char *end = buf_reserve(content, reply->size);
    if (!end)
        return fail_memory(error);
    if (!transfer(socket, POLLIN, end, reply->size, deadline, error))
        return false;
    buf_commit(content, reply->size);
    return true;
}
