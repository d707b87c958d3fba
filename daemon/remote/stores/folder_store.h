/* A remote store that is a folder on a shared filesystem. A thread job's thread. */
#ifndef DAEMON_REMOTE_STORES_FOLDER_STORE_H
#define DAEMON_REMOTE_STORES_FOLDER_STORE_H

#include "base/shared_folder/trim.h"
#include "daemon/remote/stores/remote_store.h"
#include "proto/channel.h"

/* One attempt at `request`. A folder that is full, or closed to writers, is ERR_DENIED. */
bool folder_store_send(const struct remote_store *store, struct remote_conn *conn,
                       struct remote_request *request, struct error *error);

/* shared_folder_trim(), which here returns by `deadline` even if the mount hangs. */
bool folder_store_trim(const char *folder, const struct trim_limits *limits,
                       struct deadline deadline, struct trim_result *result, struct error *error);

#endif
