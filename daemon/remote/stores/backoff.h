/* How long to pause before another attempt at a request, and how long to leave a store alone after
 * the last. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_BACKOFF_H
#define DAEMON_REMOTE_STORES_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

struct backoff {
    int64_t until;   /* no request is sent before this time of now_ms() */
    int failures;    /* in a row; each doubles the next back-off */
    int busy_spells; /* the same, for a store that was only busy */
};

/* The pause after attempt number `attempts`, or -1 if that was the last. It is random, so that
 * nodes which were refused together do not come back together. */
int64_t backoff_pause(int attempts, bool busy, int64_t retry_after_ms);

/* Under load a store delays a few requests while it serves the rest, and needs no back-off for
 * that. `served_at` is when it last served one. */
bool backoff_is_straggler(int64_t deadline, int64_t timeout_ms, int64_t served_at);

/* Each starts a back-off at `now`, and returns its length. `setting_ms` is remote-backoff. A busy
 * store is alive, and rests from under a second up to that. */
int64_t backoff_after_failure(struct backoff *backoff, int64_t now, int64_t setting_ms);
int64_t backoff_after_busy(struct backoff *backoff, int64_t now, int64_t setting_ms,
                           int64_t retry_after_ms);

#endif
