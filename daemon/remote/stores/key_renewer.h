/* Keeps S3's keys from a credential_process fresh. A thread of its own runs the command at the
 * start and before the keys expire, so that requests seldom wait for it. */
#ifndef DAEMON_REMOTE_STORES_KEY_RENEWER_H
#define DAEMON_REMOTE_STORES_KEY_RENEWER_H

#include "daemon/remote/stores/sigv4.h"

#include <stdint.h>

/* Copies its arguments. NULL on failure. Loop thread, as is key_renewer_free(), which takes NULL.
 */
struct key_renewer *key_renewer_start(struct strings argv, struct strings environment,
                                      int64_t timeout_ms, struct error *error);
void key_renewer_free(struct key_renewer *renewer);

/* Valid keys, copied into `arena`. ERR_BUSY if the command still runs at `deadline`, a time of
 * now_ms(). Any thread. */
bool key_renewer_get(struct key_renewer *renewer, int64_t deadline, struct s3_keys *keys,
                     struct arena *arena, struct error *error);

/* The server has called these keys expired, so the next key_renewer_get() needs others. Any
 * thread. */
void key_renewer_reject(struct key_renewer *renewer, const struct s3_keys *keys);

/* When the command runs next without a request asking for it; INT64_MAX for never. No I/O. */
int64_t key_renewer_next_run(int64_t expires, int64_t now);

#endif
