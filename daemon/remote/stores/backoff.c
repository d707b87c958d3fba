#include "daemon/remote/stores/backoff.h"

#include <sodium.h>
#include <sys/param.h>

enum {
    ATTEMPTS = 3,
    ATTEMPTS_WHEN_BUSY = 10,
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 400,
    MOST_DOUBLINGS = 3,
    FIRST_BUSY_REST_MS = 1000,
    MOST_BUSY_DOUBLINGS = 12
};

int64_t backoff_pause(int attempts, bool busy, int64_t retry_after_ms)
{
    if (attempts >= (busy ? ATTEMPTS_WHEN_BUSY : ATTEMPTS))
        return -1;
    return retry_after_ms +
           randombytes_uniform(MIN(FIRST_PAUSE_MS << (attempts - 1), LONGEST_PAUSE_MS));
}

/* An answer from early in the request's time may be the last before the store stalled. */
bool backoff_is_straggler(int64_t deadline, int64_t timeout_ms, int64_t served_at)
{
    return served_at && served_at > deadline - timeout_ms / 2;
}

int64_t backoff_after_failure(struct backoff *backoff, int64_t now, int64_t setting_ms)
{
    int64_t length = setting_ms << backoff->failures;
    if (backoff->failures < MOST_DOUBLINGS)
        backoff->failures++;
    backoff->until = now + length;
    return length;
}

int64_t backoff_after_busy(struct backoff *backoff, int64_t now, int64_t setting_ms,
                           int64_t retry_after_ms)
{
    int64_t longest = MIN(FIRST_BUSY_REST_MS << backoff->busy_spells, setting_ms);
    int64_t length = longest - randombytes_uniform((uint32_t)longest / 2);
    length = MAX(length, MIN(retry_after_ms, setting_ms));
    if (backoff->busy_spells < MOST_BUSY_DOUBLINGS)
        backoff->busy_spells++;
    backoff->until = now + length;
    return length;
}
