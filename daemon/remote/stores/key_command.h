/* One run of a credential_process: a command that prints S3's keys as JSON. Any thread. */
#ifndef DAEMON_REMOTE_STORES_KEY_COMMAND_H
#define DAEMON_REMOTE_STORES_KEY_COMMAND_H

#include "daemon/remote/stores/sigv4.h"
#include "proto/channel.h"

struct issued_keys {
    struct s3_keys keys;
    int64_t expires; /* a time of wall_ms(); INT64_MAX for never */
};

/* Runs `argv` without a shell, and kills it at `deadline`. */
bool key_command_run(char *const *argv, char *const *environment, struct deadline deadline,
                     struct issued_keys *issued, struct arena *arena, struct error *error);

/* No I/O, and no message quotes `output`. */
bool key_command_parse(const char *output, struct issued_keys *issued, struct arena *arena,
                       struct error *error);

#endif
