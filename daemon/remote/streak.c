#include "daemon/remote/streak.h"

#include "proto/base/clock.h"

enum {
    PAUSE_MS = 2000
};

static struct streak {
    struct digest key;
    int64_t last;
    int fetches;
} streaks[UINT8_MAX + 1];

int streak_of(const struct digest *key)
{
    const struct streak *streak = &streaks[key->bytes[0]];
    return digest_equal(&streak->key, key) && now_ms() - streak->last < PAUSE_MS ? streak->fetches
                                                                                 : 0;
}

void streak_count(const struct digest *key, int fetches)
{
    streaks[key->bytes[0]] = (struct streak){*key, now_ms(), fetches};
}
