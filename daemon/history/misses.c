#include "daemon/history/misses.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

static struct miss_record records[MISSES_KEPT];
static uint64_t latest; /* serials start at 1 */

void misses_set_text(char **field, const char *text)
{
    free(*field);
    *field = text ? strndup(text, MAX_NAME_BYTES) : NULL;
}

struct miss_record *misses_add(const struct miss *miss, enum miss_outcome outcome)
{
    latest++;
    struct miss_record *record = &records[latest % MISSES_KEPT];
    free(record->label);
    free(record->cause);
    free(record->uncached_reason);
    free(record->uncached_detail);
    *record = (struct miss_record){.serial = latest,
                                   .time_ms = wall_ms(),
                                   .pid = miss->peer->pid,
                                   .outcome = outcome,
                                   .probe = miss->probe};
    if (miss->key)
        record->key = *miss->key;
    memcpy(record->scope, miss->peer->scope, SCOPE_SIZE);
    misses_set_text(&record->label, miss->label);
    return record;
}

uint64_t misses_latest_serial(void)
{
    return latest;
}

struct miss_record *misses_find(uint64_t serial)
{
    struct miss_record *record = &records[serial % MISSES_KEPT];
    return serial && record->serial == serial ? record : NULL;
}

struct miss_record *misses_last_build(const struct miss *miss)
{
    for (uint64_t serial = latest;; serial--) {
        struct miss_record *record = misses_find(serial);
        if (!record)
            return NULL;
        bool built = record->outcome == MISS_BUILT || record->outcome == MISS_REBUILT;
        if (built && digest_equal(&record->key, miss->key) &&
            !strcmp(record->scope, miss->peer->scope))
            return record;
    }
}
