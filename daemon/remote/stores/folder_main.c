/* kerncache-folder: does the daemon's I/O on a shared folder, one request at a time. A call on a
 * dead mount may never return, not even for SIGKILL. In a thread, it would keep the daemon from
 * exiting, and the cache folder locked. */
#include "base/files.h"
#include "base/shared_folder/objects.h"
#include "daemon/remote/stores/folder_messages.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool receive(void *data, size_t size)
{
    for (char *at = data; size;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(STDIN_FILENO, at, size, MSG_WAITALL));
        if (got <= 0)
            return false;
        at += got;
        size -= got;
    }
    return true;
}

/* `content` holds the request's bytes, and then the reply's. */
static void perform(const char *folder, const struct folder_request *request, struct buf *content,
                    struct folder_reply *reply)
{
    struct shared_object object = {
        .folder = folder, .name = request->name, .piece_size = request->piece_size};
    switch (request->kind) {
    case FOLDER_GET:
        if (shared_object_read(&object, content, &reply->found, &reply->error))
            reply->size = content->size;
        break;
    case FOLDER_PUT:
        shared_object_write(&object, content, request->writer, request->more, &reply->error);
        break;
    case FOLDER_DELETE:
        shared_object_delete(&object, &reply->error);
        break;
    case FOLDER_TRIM:
        shared_folder_trim(folder, &request->limits, &reply->trimmed, &reply->error);
        break;
    }
}

static bool serve_request(const char *folder, struct buf *content)
{
    struct folder_request request;
    if (!receive(&request, sizeof request))
        return false;
    char *body = buf_reserve(content, request.size);
    if (!body || !receive(body, request.size))
        return false;
    buf_commit(content, request.size);
    struct folder_reply reply = {0};
    perform(folder, &request, content, &reply);
    if (!write_all(STDIN_FILENO, &reply, sizeof reply))
        return false;
    return write_all(STDIN_FILENO, content->data, reply.size);
}

int main(int argc, char **argv)
{
    if (argc != 3 || strcmp(argv[1], FOLDER_PROTOCOL) != 0) {
        fputs("kerncache-folder: only the kerncached of the same release runs this\n", stderr);
        return 2;
    }
    umask(0);
    signal(SIGXFSZ, SIG_IGN);
    for (bool open = true; open;) {
        struct buf content = {0};
        open = serve_request(argv[2], &content);
        buf_free(&content);
    }
    return 0;
}
