#include "daemon/scheduler/memory_estimate.h"

#include "base/text.h"
#include "daemon/store/store.h"
#include "toolchain/family.h"

#include "daemon/store/query.h"
#include <stdio.h>

enum {
    SLOTS = 8192,
    LOADED = 2048
};

struct record {
    uint64_t tag, peak;
};

static struct record table[SLOTS]; /* a collision forgets the older one */

static uint64_t tag_of(const char *scope, const char *program, const char *label)
{
    char text[512];
    snprintf(text, sizeof text, "%s/%s/%s", scope, program, label);
    uint64_t tag;
    memcpy(&tag, fingerprint_of(text, strlen(text)).bytes, sizeof tag);
    return tag;
}

static uint64_t recall(uint64_t tag)
{
    return table[tag % SLOTS].tag == tag ? table[tag % SLOTS].peak : 0;
}

static void remember(uint64_t exact, uint64_t program, uint64_t peak)
{
    uint64_t faded = recall(program) / 8 * 7;
    table[exact % SLOTS] = (struct record){exact, peak};
    table[program % SLOTS] = (struct record){program, peak > faded ? peak : faded};
}

uint64_t memory_estimate_expect(const char *scope, const char *program, const char *label)
{
    uint64_t peak = recall(tag_of(scope, program, label));
    if (!peak)
        peak = recall(tag_of(scope, program, ""));
    return peak ? peak : family_memory_guess(program);
}

void memory_estimate_record(const char *scope, const char *program, const char *label,
                            uint64_t peak)
{
    if (peak)
        remember(tag_of(scope, program, label), tag_of(scope, program, ""), peak);
}

static struct {
    uint64_t exact, program, peak;
} loaded[LOADED];
static size_t loaded_count;

static bool add_loaded(void *data, const struct entry_row *row)
{
    (void)data;
    loaded[loaded_count].exact = tag_of(row->scope, row->program, row->label);
    loaded[loaded_count].program = tag_of(row->scope, row->program, "");
    loaded[loaded_count].peak = row->peak_memory;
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
        remember(loaded[i].exact, loaded[i].program, loaded[i].peak);
}

void memory_estimate_load(void)
{
    static struct task task = {read_recent, remember_recent};
    index_submit(&task);
}
