#include "client/lib/api/record.h"

#include "base/clock.h"
#include "base/text.h"
#include "client/lib/api/request.h"
#include "client/lib/transport/ancestors.h"
#include "proto/facts.h"
#include "proto/journal.h"
#include "proto/manifest.h"
#include "proto/reason.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LONGEST_TEXT = 400
};

struct pending_event {
    const char *journal;
    int64_t since_ns; /* by the monotonic clock */
    bool probe, spares_nothing;
    Journal__Event event;
};

static char *short_copy(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, text_fit(text, LONGEST_TEXT));
}

/* NULL outside a job. */
static struct pending_event *new_record(struct arena *arena, const char *tool, const char *label)
{
    const char *journal = secure_getenv(JOURNAL_VARIABLE);
    struct pending_event *record = journal && *journal ? arena_alloc(arena, sizeof *record) : NULL;
    if (!record)
        return NULL;
    record->journal = arena_strdup(arena, journal);
    record->since_ns = clock_ns(CLOCK_MONOTONIC);
    Journal__Event *event = &record->event;
    journal__event__init(event);
    event->tool = short_copy(arena, tool);
    event->label = short_copy(arena, label);
    event->start_us = clock_ns(CLOCK_REALTIME) / 1000;
    event->pid = getpid();
    event->rank_plus_one = journal_rank_plus_one();
    return record;
}

static void write_record(struct arena *arena, struct pending_event *record)
{
    Journal__Event *event = &record->event;
    if (event->outcome == JOURNAL__EVENT__OUTCOME__BUILT) {
        Wire__Build build = WIRE__BUILD__INIT;
        ancestors_describe(arena, &build);
        event->lineage = build.lineage;
        event->n_lineage = build.n_lineage;
    }
    journal_append(record->journal, arena, &event->base);
}

void record_begin(kc_result *result, const struct plan *plan)
{
    const Wire__Request *request = &plan->request;
    if (plan->unreported)
        return;
    bool is_nvrtc = request->kind == WIRE__KIND__KIND_MODULE && !strcmp(request->name, "nvrtc");
    const char *tool = is_nvrtc ? request->name : request_program(request);
    result->record = new_record(&result->arena, tool, plan->label);
    if (!result->record)
        return;
    result->record->probe = plan->probe;
    /* An adapter only probes for a group that its framework's own folder has. */
    result->record->spares_nothing = plan->probe && request->kind == WIRE__KIND__KIND_GROUP;
    result->record->event.thread = plan->thread;
    if (plan->recache)
        result->difference = "KERNCACHE_RECACHE is set";
}

/* UNKNOWN for what the report leaves out. */
static Journal__Event__Outcome outcome_of(const kc_result *result, bool probe)
{
    static const Journal__Event__Outcome outcomes[KC_LEASED + 1] = {
        [KC_FAILED] = JOURNAL__EVENT__OUTCOME__FAILED,
        [KC_HIT] = JOURNAL__EVENT__OUTCOME__HIT,
        [KC_BUILT] = JOURNAL__EVENT__OUTCOME__BUILT,
        [KC_JOINED] = JOURNAL__EVENT__OUTCOME__JOINED,
        [KC_UNCACHED] = JOURNAL__EVENT__OUTCOME__UNCACHED};
    switch (result->error.code) {
    case ERR_NONE:
        return outcomes[result->outcome];
    case ERR_COMPILE:
        return JOURNAL__EVENT__OUTCOME__FAILED;
    case ERR_MISS:
        return probe ? JOURNAL__EVENT__OUTCOME__UNKNOWN : JOURNAL__EVENT__OUTCOME__FAILED;
    case ERR_BUSY:
    case ERR_CANCELLED:
    case ERR_INVALID:
        return JOURNAL__EVENT__OUTCOME__UNKNOWN;
    default:
        return JOURNAL__EVENT__OUTCOME__CACHE_FAILED;
    }
}

/* Whether the entry hits only in its folders, where KERNCACHE_RELOCATE=force would free it. */
static bool is_bound(const struct plan *plan, const Wire__Product *product)
{
    if (plan->relocation == RELOCATE_FORCE || plan->records_times)
        return false;
    if (request_fact(&plan->request, FACT_CWD))
        return true;
    struct manifest_reader reader;
    struct row row;
    manifest_open(&reader, product);
    while (manifest_next(&reader, &row))
        if (row.kind == ROW_TIE && *row.value == '/')
            return true;
    return false;
}

static void describe_outcome(kc_result *result, const struct plan *plan,
                             struct pending_event *record)
{
    Journal__Event *event = &record->event;
    const char *detail = kc_result_error(result);
    switch (event->outcome) {
    case JOURNAL__EVENT__OUTCOME__HIT:
        event->cost_ms = record->spares_nothing ? 0 : result->product->cost_ms;
        return;
    case JOURNAL__EVENT__OUTCOME__BUILT:
        detail = result->difference ? result->difference : "";
        if (plan && is_bound(plan, result->product))
            event->bound_folder = short_copy(&result->arena, plan->context.slots[SLOT_CWD]);
        break;
    case JOURNAL__EVENT__OUTCOME__UNCACHED:
        detail = result->reason;
        event->reason =
            *result->reason_name ? (char *)result->reason_name : reason_name(REASON_CACHE_FAILED);
        break;
    default:
        break;
    }
    event->detail = short_copy(&result->arena, detail);
}

void record_end(kc_result *result, const struct plan *plan)
{
    struct pending_event *record = result->record;
    if (!record || result->lease)
        return;
    result->record = NULL;
    Journal__Event *event = &record->event;
    event->outcome = outcome_of(result, record->probe);
    bool inherited = !plan && event->pid != (uint32_t)getpid(); /* a lease, across a fork() */
    if (event->outcome == JOURNAL__EVENT__OUTCOME__UNKNOWN || inherited)
        return;
    event->duration_us = (clock_ns(CLOCK_MONOTONIC) - record->since_ns) / 1000;
    if (*result->key.text)
        event->key = fingerprint_number(result->key.text, strlen(result->key.text));
    describe_outcome(result, plan, record);
    write_record(&result->arena, record);
}

void record_bypass(const char *program, const Wire__Uncached *uncached)
{
    if (reason_named(uncached->reason) == REASON_PROBE)
        return;
    struct arena arena = {0};
    struct pending_event *record = new_record(&arena, path_name(program), path_name(program));
    if (record) {
        record->event.outcome = JOURNAL__EVENT__OUTCOME__UNCACHED;
        record->event.reason = uncached->reason;
        record->event.detail = short_copy(&arena, uncached->detail);
        write_record(&arena, record);
    }
    arena_free(&arena);
}

/* Also 0 for a NaN. */
static uint64_t microseconds(double seconds)
{
    return seconds > 0 && seconds < 1e6 ? (uint64_t)(seconds * 1e6) : 0;
}

void kc_report(const kc_request *group, kc_outcome outcome, const char *reason, double seconds,
               double saved_seconds)
{
    if (!group || group->kind != WIRE__KIND__KIND_GROUP || !group->name ||
        (size_t)outcome >= KC_LEASED)
        return;
    struct arena arena = {0};
    const char *label = request_field(group, KC_LABEL);
    struct pending_event *record = new_record(&arena, group->name, label ? label : group->name);
    if (record) {
        Journal__Event *event = &record->event;
        event->outcome = outcome_of(&(kc_result){.outcome = outcome}, false);
        event->key = fingerprint_number(&group->key, sizeof group->key);
        event->duration_us = microseconds(seconds);
        event->start_us -= (int64_t)event->duration_us;
        event->cost_ms = microseconds(saved_seconds) / 1000;
        event->thread = gettid();
        event->detail = short_copy(&arena, reason ? reason : "");
        write_record(&arena, record);
    }
    arena_free(&arena);
}
