/* Starts the installation's programs from inside the host program. Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_START_H
#define CLIENT_LIB_TRANSPORT_START_H

#include "proto/channel.h"

#include <sys/types.h>

/* Returns once the daemon listens, or has found that another daemon has `cache_dir`, or
 * `node_folder` unless that is "". */
bool start_daemon(const char *cache_dir, const char *node_folder, struct deadline deadline,
                  struct error *error);

/* Whether this process has started a daemon that took its cache folder. */
bool start_daemon_has_succeeded(void);

/* The runner gets `control` as its descriptor 3. In the `foreground` it shares the caller's
 * descriptors, process group and signal state; otherwise none of them. */
bool start_runner(int control, bool foreground, pid_t *pid, struct error *error);

#endif
