#include "daemon/home/home.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/home/upkeep.h"
#include "daemon/store/awaited_job.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/holds.h"
#include "daemon/store/publish.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    ROUND_EVERY_MS = 10 * 60 * 1000,
    TIMEOUTS_FOR_AN_UPLOAD = 5,
    MOST_WAITING_UPLOADS = 512,
    DISK_BLOCK = 4096,
    TRIMS_FOR_A_CAP = 16 /* the mean number of trims while all nodes upload as much as the cap */
};

static struct home_folder in_use;
static void (*request_reload)(void);
static char service_cache_folder[PATH_MAX];
static bool stopped;

/* The user may have removed the folder, and another node may have made it again, with a new key. */
static void compare_with_found(const struct home_folder *found)
{
    bool same = found->usable == in_use.usable && found->writable == in_use.writable &&
                !memcmp(&found->key.public, &in_use.key.public, sizeof found->key.public);
    if (!same && !stopped)
        request_reload();
}

/* ---- Rounds of upkeep ---- */

struct round_waiter {
    home_done_fn *done;
    void *data;
    struct round_waiter *next;
};

static struct {
    struct thread_job job;
    struct upkeep upkeep;
    struct home_folder found;
    struct round_waiter *waiters;
    bool running;
    int64_t due_ms;

    struct upkeep_wishes next_wishes;
    struct round_waiter *next_waiters;
} rounds;

static void run_round(struct thread_job *job)
{
    (void)job;
    home_folder_open(&rounds.found);
    struct home_writer *writer = &rounds.upkeep.writer;
    writer->key = rounds.found.key;
    if (rounds.found.writable || !writer->cluster)
        upkeep_run(&rounds.upkeep);
}

static void after_round(struct thread_job *job)
{
    home_writer_end(&rounds.upkeep.writer);
    struct round_waiter *waiter, *next;
    LL_FOREACH_SAFE (rounds.waiters, waiter, next) {
        waiter->done(waiter->data, NULL);
        free(waiter);
    }
    rounds.running = false;
    if (job->started)
        compare_with_found(&rounds.found);
    home_tick();
}

void home_tick(void)
{
    static struct thread_group threads = {.limit = 1, .expendable = true};
    if (rounds.running || stopped || now_ms() < rounds.due_ms)
        return;
    rounds.upkeep = (struct upkeep){
        .limits = {.max_age_ms = settings->max_age,
                   .max_bytes = settings->max_size,
                   .max_files = settings->max_entries * FILES_FOR_AN_ENTRY},
        .wishes = rounds.next_wishes,
        .cache_folder = *service_cache_folder ? service_cache_folder : cache_dir_named(),
        .keeps_entries = !*service_cache_folder};
    home_writer_begin(&rounds.upkeep.writer);
    rounds.waiters = rounds.next_waiters;
    rounds.next_waiters = NULL;
    rounds.next_wishes = (struct upkeep_wishes){0};
    rounds.running = true;
    rounds.due_ms = now_ms() + ROUND_EVERY_MS;
    rounds.job = (struct thread_job){.run = run_round, .done = after_round};
    thread_job_start(&threads, &rounds.job);
}

static void start_round_soon(void)
{
    rounds.due_ms = 0;
    home_tick();
}

void home_collect(home_done_fn *done, void *data)
{
    if (!in_use.writable && !*service_cache_folder) {
        done(data, NULL);
        return;
    }
    struct round_waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        done(data, &out_of_memory);
        return;
    }
    *waiter = (struct round_waiter){.done = done, .data = data};
    LL_PREPEND(rounds.next_waiters, waiter);
    rounds.next_wishes.trim = true;
    start_round_soon();
}

void home_share_since(int64_t since_ms)
{
    int64_t *wished = &rounds.next_wishes.share_since;
    if (!*wished || since_ms < *wished)
        *wished = since_ms;
    start_round_soon();
}

/* ---- Uploading a new entry ---- */

struct home_upload {
    struct awaited_job job;
    struct home_writer writer;
    struct entry *entry;
    struct home_folder found;
    enum home_outcome outcome;
    bool lacks_room;
};

static void run_upload(struct awaited_job *job)
{
    struct home_upload *upload = container_of(job, struct home_upload, job);
    pause_point("before-home-upload");
    home_folder_open(&upload->found);
    if (!upload->found.writable)
        return;
    upload->writer.key = upload->found.key;
    upload->outcome = home_store_put(&upload->writer, upload->entry);
    upload->lacks_room = upkeep_lacks_room(&upload->writer);
}

static bool by_chance(uint64_t amount, uint64_t cap)
{
    uint64_t number;
    randombytes_buf(&number, sizeof number);
    return cap && number % cap < amount * TRIMS_FOR_A_CAP;
}

/* Nodes share no counter, so each upload starts a trim with a chance that goes with its size. The
 * store then passes its cap by about the same, however many nodes write. */
static bool calls_for_a_trim(const struct entry *entry)
{
    uint64_t bytes = entry_output_bytes(entry) + wire__entry__get_packed_size(entry->wire);
    return by_chance(bytes + FILES_FOR_AN_ENTRY * DISK_BLOCK, settings->max_size) ||
           by_chance(1, settings->max_entries);
}

static void after_upload(struct awaited_job *job)
{
    struct home_upload *upload = container_of(job, struct home_upload, job);
    struct upkeep_wishes *wishes = &rounds.next_wishes;
    wishes->halve |= upload->outcome == HOME_FULL;
    wishes->trim |= upload->lacks_room || calls_for_a_trim(upload->entry);
    if (wishes->halve || wishes->trim)
        start_round_soon();
    if (job->thread.started)
        compare_with_found(&upload->found);
    home_writer_end(&upload->writer);
    holds_release(upload->entry->id, false);
    entry_unref(upload->entry);
    free(upload);
}

/* A batch system kills the daemon with the job, so the job must not end before the upload does. */
static void share_entry(struct entry *entry, void (*shared)(void *data), void *data)
{
    static struct awaited_group uploads = {.threads = {.limit = 4, .expendable = true}};
    bool wanted = in_use.writable && home_store_takes(entry) &&
                  uploads.threads.waiting < MOST_WAITING_UPLOADS;
    struct home_upload *upload = wanted ? malloc(sizeof *upload) : NULL;
    if (upload) {
        *upload = (struct home_upload){
            .job = {.run = run_upload, .done = after_upload, .resume = shared, .data = data},
            .outcome = HOME_FAILED};
        home_writer_begin(&upload->writer);
    }
    if (upload && upload->writer.cluster && holds_take(entry->id)) {
        upload->entry = entry_ref(entry);
        awaited_job_start(&uploads, &upload->job,
                          TIMEOUTS_FOR_AN_UPLOAD * settings->remote_timeout);
        return;
    }
    if (upload)
        home_writer_end(&upload->writer);
    free(upload);
    shared(data);
}

/* ---- Deleting ---- */

struct home_deletion {
    struct thread_job job;
    struct home_writer writer;
    const struct digest *keys;
    size_t count;
    bool ok;
    struct error error;
    home_done_fn *done;
    void *data;
};

static void run_deletion(struct thread_job *job)
{
    struct home_deletion *deletion = container_of(job, struct home_deletion, job);
    deletion->ok = deletion->writer.cluster;
    for (size_t i = 0; deletion->ok && i < deletion->count; i++)
        deletion->ok = home_store_delete(&deletion->writer, &deletion->keys[i], &deletion->error);
}

static void after_deletion(struct thread_job *job)
{
    struct home_deletion *deletion = container_of(job, struct home_deletion, job);
    home_writer_end(&deletion->writer);
    error_prefix(&deletion->error, "removed from this node, but not from %s", in_use.path);
    deletion->done(deletion->data, deletion->ok ? NULL : &deletion->error);
    free(deletion);
}

void home_delete(const struct digest *keys, size_t count, home_done_fn *done, void *data)
{
    static struct thread_group threads = {.limit = 1};
    if (!in_use.writable || !count) {
        done(data, NULL);
        return;
    }
    struct home_deletion *deletion = malloc(sizeof *deletion);
    if (!deletion) {
        done(data, &out_of_memory);
        return;
    }
    *deletion = (struct home_deletion){.job = {.run = run_deletion, .done = after_deletion},
                                       .keys = keys,
                                       .count = count,
                                       .error = out_of_memory,
                                       .done = done,
                                       .data = data};
    home_writer_begin(&deletion->writer);
    thread_job_start(&threads, &deletion->job);
}

/* ---- Starting and stopping ---- */

void home_open(void (*reload)(void), const char *service_folder)
{
    request_reload = reload;
    path_format(service_cache_folder, "%s", service_folder ? service_folder : "");
    store_share_with(share_entry);
}

void home_use(const struct home_folder *folder)
{
    in_use = *folder;
    if (*in_use.path && !in_use.usable)
        log_warning("entries stay on this node: %s", in_use.problem.message);
    if (!*in_use.path && !*service_cache_folder) /* a round could only find that a store has come */
        rounds.due_ms = now_ms() + ROUND_EVERY_MS;
    home_store_use(&in_use);
    cluster_use_home(in_use.usable ? in_use.path : NULL, &in_use.key, in_use.writable);
}

const struct home_folder *home_in_use(void)
{
    return &in_use;
}

void home_stop(void)
{
    stopped = true;
    home_use(&(struct home_folder){0});
}
