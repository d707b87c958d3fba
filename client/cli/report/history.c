#include "client/cli/report/history.h"

#include "base/files.h"
#include "base/text.h"
#include "client/cli/journal_folder.h"

#include <errno.h>
#include <stdlib.h>

enum {
    RANKS_START_WITHIN_US = 30 * 1000 * 1000
};

static int by_journals_start(const void *a, const void *b)
{
    int64_t one = ((const struct named_journal *)a)->journal.start->time_us;
    int64_t other = ((const struct named_journal *)b)->journal.start->time_us;
    return (one > other) - (one < other);
}

/* Of two that start together, the longer may contain the other, and so comes first. */
static int by_events_start(const void *a, const void *b)
{
    const Journal__Event *one = *(Journal__Event *const *)a, *other = *(Journal__Event *const *)b;
    if (one->start_us != other->start_us)
        return one->start_us > other->start_us ? 1 : -1;
    return (one->duration_us < other->duration_us) - (one->duration_us > other->duration_us);
}

static bool has_journal(const struct past_job *job, const char *name)
{
    return strings_contain(job->journals.items, job->journals.count, name);
}

static void add_journal(struct arena *arena, struct past_job *job,
                        const struct named_journal *added)
{
    strings_add(arena, &job->journals, added->name);
    job->incomplete |= added->journal.incomplete;
    for (size_t i = 0; i < added->journal.count; i++)
        ARENA_PUSH(arena, job->events.items, job->events.count, added->journal.events[i]);
}

/* `srun kerncache run` starts one `run` for each rank. A rank that comes again begins a new job. */
static bool is_further_rank(const struct past_job *job, const struct named_journal *journals,
                            size_t at)
{
    const Journal__Start *start = journals[at].journal.start, *first = job->start;
    if (!start->rank_plus_one || !first->rank_plus_one ||
        start->time_us - first->time_us > RANKS_START_WITHIN_US)
        return false;
    for (size_t i = 0; i < at; i++)
        if (journals[i].journal.start->rank_plus_one == start->rank_plus_one &&
            has_journal(job, journals[i].name))
            return false;
    return true;
}

static struct past_job *job_of_other_ranks(const struct history *history,
                                           const struct named_journal *journals, size_t at)
{
    for (size_t i = history->count; i-- > 0;)
        if (history->jobs[i].start->parent == journals[at].journal.start->parent)
            return is_further_rank(&history->jobs[i], journals, at) ? &history->jobs[i] : NULL;
    return NULL;
}

struct history history_of(struct arena *arena, struct named_journal *journals, size_t count,
                          const char *current)
{
    struct history history = {0};
    if (count)
        qsort(journals, count, sizeof *journals, by_journals_start);
    for (size_t at = 0; at < count; at++) {
        const struct named_journal *named = &journals[at];
        struct past_job *of_ranks = job_of_other_ranks(&history, journals, at);
        struct past_job own = {.name = named->name, .start = named->journal.start};
        for (size_t i = 0; i < history.count; i++) {
            struct past_job *job = &history.jobs[i];
            if (job == of_ranks || !has_journal(job, own.start->outer) || has_journal(job, current))
                continue;
            add_journal(arena, job, named);
            own.nested = true;
        }
        add_journal(arena, of_ranks ? of_ranks : &own, named);
        if (!of_ranks)
            ARENA_PUSH(arena, history.jobs, history.count, own);
    }
    for (size_t i = 0; i < history.count; i++) {
        const struct events *events = &history.jobs[i].events;
        if (events->count)
            qsort(events->items, events->count, sizeof(Journal__Event *), by_events_start);
    }
    return history;
}

bool history_read(struct arena *arena, struct history *history, struct error *error)
{
    struct journal_file *files;
    size_t file_count, count = 0;
    if (!journal_folder_list(arena, &files, &file_count, error))
        return false;
    struct named_journal *journals = NULL;
    for (size_t i = 0; i < file_count; i++) {
        struct buf bytes = {0};
        struct named_journal named = {.name = files[i].name};
        /* Another `run` may remove a journal meanwhile, or be about to begin one. */
        bool ok = read_file(files[i].path, 2 * MAX_JOURNAL_BYTES, &bytes, error);
        if (ok && journal_parse(arena, bytes_of_buf(&bytes), &named.journal))
            ARENA_PUSH(arena, journals, count, named);
        buf_free(&bytes);
        if (!ok && error->system != ENOENT && error->code != ERR_LIMIT)
            return false;
    }
    *history = history_of(arena, journals, count, journal_folder_current());
    return arena->failed ? fail_memory(error) : true;
}

const struct past_job *history_last(const struct history *history)
{
    for (size_t i = history->count; i-- > 0;)
        if (!history->jobs[i].nested)
            return &history->jobs[i];
    return NULL;
}

static bool has_prefix(const struct past_job *job, const char *prefix)
{
    for (size_t i = 0; i < job->journals.count; i++)
        if (!strncasecmp(job->journals.items[i], prefix, strlen(prefix)))
            return true;
    return false;
}

const struct past_job *history_find(const struct history *history, const char *prefix,
                                    struct error *error)
{
    const struct past_job *found = NULL;
    for (size_t i = 0; i < history->count; i++) {
        const struct past_job *job = &history->jobs[i];
        if (!has_prefix(job, prefix))
            continue;
        if (found && !has_journal(found, job->name)) { /* else the inner job is meant */
            error_set(error, ERR_INVALID, "several jobs start with '%s'", prefix);
            return NULL;
        }
        found = job;
    }
    if (!found)
        error_set(error, ERR_INVALID, "no job is called '%s'; --list shows those that are kept",
                  prefix);
    return found;
}
