#include "daemon/remote/stores/folder_store.h"

#include "daemon/core/pause_point.h"
#include "daemon/remote/stores/folder_process.h"

#include <assert.h>
#include <errno.h>
#include <sodium.h>
#include <stdio.h>

/* Nodes share no pids and no clock, so a writer's name is random. The pieces of one upload come
 * from one thread, which writes one file at a time. */
static uint64_t this_writer(void)
{
    static _Thread_local uint64_t writer;
    if (!writer)
        randombytes_buf(&writer, sizeof writer);
    return writer;
}

static bool is_refusal(const struct error *error)
{
    int cause = error->system;
    return error->code == ERR_MISS || cause == EACCES || cause == EPERM || cause == EROFS ||
           cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

bool folder_store_send(const struct remote_store *store, struct remote_conn *conn,
                       struct remote_request *request, struct error *error)
{
    struct folder_request asked = {.kind = FOLDER_GET, .piece_size = MAX_OBJECT_BYTES};
    snprintf(asked.name, sizeof asked.name, "%s", request->name.text);
    if (request->kind == REMOTE_PUT) {
        asked.kind = FOLDER_PUT;
        asked.size = request->body.len;
        asked.writer = this_writer();
        asked.more = request->more;
        if (!request->more)
            pause_point("before-last-piece");
    } else if (request->kind == REMOTE_DELETE) {
        asked.kind = FOLDER_DELETE;
    } else {
        assert(request->kind == REMOTE_GET);
    }
    if (!conn->folder)
        conn->folder = folder_process_start(store->url.base, error);
    if (!conn->folder)
        return false;
    struct folder_reply reply;
    struct deadline deadline = {.at = request->deadline, .cancel = -1};
    if (folder_process_ask(conn->folder, &asked, request->body.data, &reply, request->reply,
                           deadline, error)) {
        request->found = reply.found;
        return true;
    }
    /* NFS gives ESTALE for a file that another node has just replaced. */
    request->transient = error->code == ERR_DAEMON || error->system == ESTALE;
    if (is_refusal(error))
        error->code = ERR_DENIED;
    return false;
}

bool folder_store_trim(const char *folder, const struct trim_limits *limits,
                       struct deadline deadline, struct trim_result *result, struct error *error)
{
    struct folder_request request = {.kind = FOLDER_TRIM, .limits = *limits};
    struct folder_reply reply = {0};
    struct folder_process *process = folder_process_start(folder, error);
    if (!process)
        return false;
    bool ok = folder_process_ask(process, &request, NULL, &reply, NULL, deadline, error);
    folder_process_free(process);
    *result = reply.trimmed;
    return ok;
}
