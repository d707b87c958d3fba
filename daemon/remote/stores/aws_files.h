/* Finds and reads AWS's config and credentials files. Loop thread. */
#ifndef DAEMON_REMOTE_STORES_AWS_FILES_H
#define DAEMON_REMOTE_STORES_AWS_FILES_H

#include "daemon/remote/stores/credentials.h"

#include <stdint.h>

/* credentials_add_profile() with the files, of which a missing one counts as empty. Waits no longer
 * than `timeout_ms` for each, since a home is often on a network. */
bool aws_files_apply(struct credentials *credentials, int64_t timeout_ms, struct arena *arena,
                     struct error *error);

#endif
