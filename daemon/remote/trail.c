#include "daemon/remote/trail.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/remote_index.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    FEWEST_STEPS = 8, /* a shorter run is not worth its objects */
    FIRST_WRITE_MS = 2000,
    SLOWEST_WRITE_MS = 60 * 1000,
    MOST_TRAIL_BYTES = 64 * MOST_TRAIL_STEPS
};

struct step {
    struct digest key;
    bool accepted, unforeseen;
    bool shared; /* the targets' audience may learn the key */
    UT_hash_handle hh;
};

/* One user's recent requests. */
struct run {
    struct peer peer;
    struct cluster *cluster;
    struct sources targets; /* where its trails go */
    const char *scope;      /* of the targets */
    struct step *steps;     /* a table, in the order of the first requests */
    int64_t active_ms;
    int64_t write_at; /* 0 while nothing has changed since the last write */
    int64_t write_delay_ms;
    struct arena arena;
    struct run *prev, *next;
};

struct trail_object {
    struct source source;
    struct object_name name;
    bytes_t content;
};

struct writing {
    struct thread_job job;
    struct cluster *cluster;
    struct trail_object *objects;
    size_t count;
    struct counter_deltas deltas;
    struct arena arena;
};

static struct thread_group writers = {.limit = 1}; /* so that a later version is written later */
static struct run *runs;

/* ---- Writing ---- */

static void put_objects(struct thread_job *job)
{
    struct writing *writing = container_of(job, struct writing, job);
    for (size_t i = 0; i < writing->count && !cluster_is_out_of_time(); i++) {
        const struct trail_object *object = &writing->objects[i];
        struct remote_request put = {
            .kind = REMOTE_PUT, .name = object->name, .body = object->content};
        remote_store_send(object->source.store, &put, &writing->deltas);
    }
}

static void after_putting(struct thread_job *job)
{
    struct writing *writing = container_of(job, struct writing, job);
    counter_deltas_flush(&writing->deltas);
    cluster_unref(writing->cluster);
    arena_free(&writing->arena);
    free(writing);
}

static Bundle__Step *describe_step(const struct step *step, struct arena *arena)
{
    Bundle__Step message = BUNDLE__STEP__INIT;
    message.key = bytes_of(&step->key, DIGEST_SIZE);
    message.missed = !step->accepted;
    return arena_copy(arena, &message, sizeof message);
}

/* The trail that follows step number `after` of `whole`. */
static void add_trail(struct writing *writing, struct sources targets, const Bundle__Trail *whole,
                      size_t after)
{
    const struct digest *key = (const struct digest *)whole->steps[after]->key.data;
    Bundle__Trail trail = *whole;
    trail.steps += after + 1;
    trail.n_steps -= after + 1;
    bytes_t content = message_pack(&writing->arena, &trail.base);
    for (size_t i = 0; trail.n_steps && i < targets.count; i++) {
        struct source source = targets.items[i];
        struct trail_object object = {
            .source = source,
            .name = remote_index_trail_name(source.shared_scope->audience, key),
            .content = content};
        ARENA_PUSH(&writing->arena, writing->objects, writing->count, object);
    }
}

/* Many jobs begin with the same keys, and a node may have a job's first entries already. So a trail
 * follows the run's first key, and also its 1st, 2nd, 4th, 8th... unforeseen one. If no key was
 * unforeseen, the trails in the stores will do as they are. */
static void add_trails(struct writing *writing, const struct run *run)
{
    struct arena *arena = &writing->arena;
    Bundle__Trail whole = BUNDLE__TRAIL__INIT;
    size_t *unforeseen = NULL, unforeseen_count = 0;
    for (const struct step *step = run->steps; step; step = step->hh.next) {
        if (!step->shared || whole.n_steps == MOST_TRAIL_STEPS)
            continue;
        if (step->unforeseen)
            ARENA_PUSH(arena, unforeseen, unforeseen_count, whole.n_steps);
        Bundle__Step *message = describe_step(step, arena);
        ARENA_PUSH(arena, whole.steps, whole.n_steps, message);
    }
    if (arena->failed || !unforeseen_count || whole.n_steps < FEWEST_STEPS)
        return;
    if (unforeseen[0] > 0)
        add_trail(writing, run->targets, &whole, 0);
    for (size_t ordinal = 1; ordinal <= unforeseen_count; ordinal *= 2)
        add_trail(writing, run->targets, &whole, unforeseen[ordinal - 1]);
}

static void write_run(struct run *run)
{
    bool wanted = run->write_at && run->targets.count;
    run->write_at = 0;
    struct writing *writing = wanted ? malloc(sizeof *writing) : NULL;
    if (!writing)
        return;
    *writing = (struct writing){.job = {.run = put_objects, .done = after_putting},
                                .cluster = cluster_ref(run->cluster)};
    add_trails(writing, run);
    if (!writing->count || writing->arena.failed) {
        after_putting(&writing->job);
        return;
    }
    thread_job_start(&writers, &writing->job);
    if (2 * run->write_delay_ms <= SLOWEST_WRITE_MS)
        run->write_delay_ms *= 2;
}

/* ---- Runs ---- */

static void end_run(struct run *run)
{
    write_run(run);
    DL_DELETE(runs, run);
    HASH_CLEAR(hh, run->steps);
    cluster_unref(run->cluster);
    arena_free(&run->arena);
    free(run);
}

/* The audience of the user's own scope if it has one, or else the first that the user reads. */
static void choose_targets(struct run *run)
{
    struct sources all = sources_of(run->cluster, &run->peer, &run->arena);
    run->scope = all.count ? all.items[0].shared_scope->scope : "";
    for (size_t i = 0; i < all.count; i++)
        if (!strcmp(all.items[i].shared_scope->scope, run->peer.scope))
            run->scope = run->peer.scope;
    for (size_t i = 0; i < all.count; i++) {
        struct source source = all.items[i];
        if (source_is_writable(run->cluster, source) &&
            !strcmp(source.shared_scope->scope, run->scope))
            ARENA_PUSH(&run->arena, run->targets.items, run->targets.count, source);
    }
}

static struct run *run_of(const struct peer *peer)
{
    struct run *run;
    DL_SEARCH_SCALAR(runs, run, peer.user, peer->user);
    if (run)
        return run;
    run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = (struct run){
        .peer = *peer, .cluster = cluster_ref(cluster_current), .write_delay_ms = FIRST_WRITE_MS};
    choose_targets(run);
    DL_APPEND(runs, run);
    return run;
}

static void note_change(struct run *run)
{
    if (!run->write_at)
        run->write_at = run->active_ms + run->write_delay_ms;
}

/* Adds the step if it is new. Takes NULL, and returns NULL if memory ran out. */
static struct step *step_of(struct run *run, const struct digest *key)
{
    if (!run)
        return NULL;
    run->active_ms = now_ms();
    struct step *step;
    HASH_FIND(hh, run->steps, key, DIGEST_SIZE, step);
    if (step)
        return step;
    step = arena_alloc(&run->arena, sizeof *step);
    if (!step)
        return NULL;
    *step = (struct step){.key = *key, .shared = !strcmp(run->scope, run->peer.scope)};
    HASH_ADD(hh, run->steps, key, DIGEST_SIZE, step);
    note_change(run);
    return step;
}

void trail_note_request(const struct peer *peer, const struct digest *key)
{
    struct run *run = run_of(peer);
    if (run && HASH_COUNT(run->steps) >= MOST_TRAIL_STEPS) {
        end_run(run);
        run = run_of(peer);
    }
    step_of(run, key);
}

/* Of a user whose own scope is not shared, a trail has only the keys of the audience's entries. */
void trail_note_result(const struct peer *peer, const struct entry *entry)
{
    struct run *run = run_of(peer);
    struct step *step = step_of(run, &entry->key);
    if (!step || step->accepted)
        return;
    step->accepted = true;
    step->shared |= !strcmp(entry->scope, run->scope);
    note_change(run);
}

void trail_note_unforeseen(const struct peer *peer, const struct digest *key)
{
    struct run *run = run_of(peer);
    struct step *step = step_of(run, key);
    if (!step)
        return;
    step->unforeseen = true;
    note_change(run);
}

void trails_tick(void)
{
    int64_t now = now_ms();
    struct run *run, *next;
    DL_FOREACH_SAFE (runs, run, next) {
        if (now - run->active_ms > RUN_GAP_MS)
            end_run(run);
        else if (run->write_at && now >= run->write_at)
            write_run(run);
    }
}

void trails_end(void)
{
    struct run *run, *next;
    DL_FOREACH_SAFE (runs, run, next)
        end_run(run);
}

/* ---- Reading ---- */

static const Bundle__Trail *parse_trail(bytes_t bytes, struct arena *arena)
{
    const Bundle__Trail *trail = message_unpack(arena, &bundle__trail__descriptor, bytes);
    if (!trail || !trail->n_steps || trail->n_steps > MOST_TRAIL_STEPS)
        return NULL;
    for (size_t i = 0; i < trail->n_steps; i++)
        if (trail->steps[i]->key.len != DIGEST_SIZE)
            return NULL;
    return trail;
}

const Bundle__Trail *trail_read(struct sources sources, const struct digest *key,
                                struct arena *arena, struct counter_deltas *deltas)
{
    const Bundle__Trail *trail = NULL;
    struct buf bytes = {0};
    for (size_t i = 0; i < sources.count && !trail; i++) {
        struct source source = sources.items[i];
        struct object_name name = remote_index_trail_name(source.shared_scope->audience, key);
        if (source_get(source, name, &bytes, deltas) && bytes.size <= MOST_TRAIL_BYTES)
            trail = parse_trail(bytes_of_buf(&bytes), arena);
    }
    buf_free(&bytes);
    return trail;
}
