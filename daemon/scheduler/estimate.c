#include "daemon/scheduler/estimate.h"

#include "base/text.h"
#include "daemon/store/query.h"
#include "daemon/store/store.h"
#include "toolchain/family.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    SLOTS = 8192,
    LOADED = 2048,
    LONGEST_COST_MS = 24 * 3600 * 1000
};

struct record {
    uint64_t tag, peak, cost_ms;
};

static struct record table[SLOTS]; /* a collision forgets the older one */

static uint64_t tag_of(const char *scope, const char *program, const char *label)
{
    char text[512];
    snprintf(text, sizeof text, "%s/%s%s%s", scope, program, label ? "/" : "", label ? label : "");
    return fingerprint_number(text, strlen(text));
}

struct likeness likeness_of(const char *scope, const char *program, const char *label)
{
    return (struct likeness){.program = tag_of(scope, program, NULL),
                             .label = tag_of(scope, program, label)};
}

static struct record recall(uint64_t tag)
{
    return table[tag % SLOTS].tag == tag ? table[tag % SLOTS] : (struct record){0};
}

struct estimate estimate_expect(struct likeness likeness, const char *program)
{
    struct record exact = recall(likeness.label), recent = recall(likeness.program);
    struct estimate estimate = {.memory = exact.peak ? exact.peak : recent.peak,
                                .cost_ms = exact.tag ? exact.cost_ms : recent.cost_ms,
                                .exact = exact.tag != 0};
    if (!estimate.memory)
        estimate.memory = family_memory_guess(program);
    if (!exact.tag && !recent.tag)
        estimate.cost_ms = family_cost_guess(program);
    return estimate;
}

void estimate_record(struct likeness likeness, uint64_t peak, uint64_t cost_ms)
{
    cost_ms = MIN(cost_ms, LONGEST_COST_MS);
    struct record recent = recall(likeness.program);
    table[likeness.label % SLOTS] =
        (struct record){.tag = likeness.label, .peak = peak, .cost_ms = cost_ms};
    table[likeness.program % SLOTS] =
        (struct record){.tag = likeness.program,
                        .peak = peak ? MAX(peak, recent.peak / 8 * 7) : recent.peak,
                        .cost_ms = recent.tag ? (3 * recent.cost_ms + cost_ms) / 4 : cost_ms};
}

static struct {
    struct likeness likeness;
    uint64_t peak, cost_ms;
} loaded[LOADED];
static size_t loaded_count;

static bool add_loaded(void *data, const struct entry_row *row)
{
    (void)data;
    loaded[loaded_count].likeness = likeness_of(row->scope, row->program, row->label);
    loaded[loaded_count].peak = row->peak_memory;
    loaded[loaded_count].cost_ms = row->cost_ms;
    loaded_count++;
    return loaded_count < LOADED;
}

static void read_recent(struct task *task, struct db *db)
{
    (void)task;
    query_with_peak_memory(db, LOADED, add_loaded, NULL);
}

static void remember_recent(struct task *task, const struct error *error)
{
    (void)task, (void)error;
    for (size_t i = loaded_count; i-- > 0;)
        estimate_record(loaded[i].likeness, loaded[i].peak, loaded[i].cost_ms);
}

void estimate_load(void)
{
    static struct task task = {.run = read_recent, .done = remember_recent};
    index_submit(&task);
}
