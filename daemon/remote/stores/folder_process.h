/* The daemon's handle on one kerncache-folder, which it can abandon when the mount hangs. One
 * thread at a time. */
#ifndef DAEMON_REMOTE_STORES_FOLDER_PROCESS_H
#define DAEMON_REMOTE_STORES_FOLDER_PROCESS_H

#include "daemon/remote/stores/folder_messages.h"
#include "proto/channel.h"

struct folder_process *folder_process_start(const char *folder, struct error *error);
void folder_process_free(
    struct folder_process *process); /* takes NULL; never waits for the mount */

/* One request, with `request->size` bytes of `body`. The reply's bytes are added to `content`. A
 * process that has gone is ERR_DAEMON. After any failure, free `process`. */
bool folder_process_ask(struct folder_process *process, const struct folder_request *request,
                        const void *body, struct folder_reply *reply, struct buf *content,
                        struct deadline deadline, struct error *error);

#endif
