#include "daemon/remote/prefetch.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/download.h"
#include "daemon/remote/trail.h"
#include "daemon/store/index_call.h"
#include "daemon/store/query.h"
#include "proto/request.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    /* A request for a trail's key makes this many of the following ones wanted. So a trail of
     * another job costs no more than this many entries. */
    KEYS_AHEAD = 64,
    MOST_KEYS = 4 * MOST_TRAIL_STEPS,
    MOST_FRUITLESS_SEARCHES = 64, /* for a trail, in one run */
    MOST_ACCEPTED = 1024,
    MOST_RECORD_BYTES = 32 * MIB, /* in memory, for all users */
    /* So that downloads do not slow each other down until they pass remote-timeout. */
    MOST_BYTES_IN_FLIGHT = 2 * MAX_OBJECT_BYTES,
    FEWEST_REQUESTS = 2,
    KEEP_MS = 60 * 1000
};

/*   LISTED ──▶ WANTED ──▶ READING ──▶ READ ◀──▶ DOWNLOADING
 *      └──────────┴─────────────────────┴─▶ DONE
 */
enum guess_state {
    LISTED,
    WANTED,
    READING,
    READ,
    DOWNLOADING,
    DONE
};

static const struct state states[] = {
    [LISTED] = {"listed", TO(WANTED) | TO(DONE)},
    [WANTED] = {"wanted", TO(READING) | TO(DONE)},
    [READING] = {"reading", TO(READ)},
    [READ] = {"read", TO(DOWNLOADING) | TO(DONE)},
    [DOWNLOADING] = {"downloading", TO(READ)},
    [DONE] = {"done", 0},
};

/* A key that a trail has. */
struct guess {
    uint64_t id;
    enum guess_state state;
    struct forecast *forecast;
    struct digest key;
    struct guess *following; /* in the latest trail that has both */
    bool missed;             /* in the trail's run. Once READ: and in this one */
    bool asked;
    struct remote_wait *waits; /* while READING */

    /* From READ until DONE. */
    struct remote_entries entries;
    struct remote_entry *chosen; /* to be downloaded */
    size_t record_bytes;
    int64_t read_ms;
    struct remote_wait download;
    uint64_t output_bytes; /* downloaded, or on their way */

    struct guess *prev, *next; /* in `ahead`, while neither LISTED nor DONE */
    UT_hash_handle hh;
};

/* What one user's run is expected to ask for. */
struct forecast {
    struct peer peer;
    struct cluster *cluster;
    struct sources sources;
    struct guess *guesses, *ahead;
    struct digest *accepted; /* the `common_rows` of the previews that clients accepted */
    size_t accepted_count;
    uint64_t unasked_bytes; /* of outputs that were downloaded for no request so far */
    size_t fruitless_searches;
    int64_t active_ms;
    size_t references; /* that of `forecasts`, and one for each request in flight */
    bool ended;
    struct arena arena;
    struct forecast *prev, *next;
};

static struct thread_group readers = {.limit = MOST_PREFETCH_REQUESTS};
static struct thread_group searchers = {.limit = 4};
static struct forecast *forecasts;
static size_t in_flight, record_bytes;
static size_t most_in_flight = MOST_PREFETCH_REQUESTS;
static uint64_t bytes_in_flight;

static void move(struct guess *guess, enum guess_state to)
{
    guess->state = state_machine_move(states, "guess", guess->id, guess->state, to);
}

static void forget(struct guess *guess)
{
    if (guess->state != LISTED)
        DL_DELETE(guess->forecast->ahead, guess);
    move(guess, DONE);
    record_bytes -= guess->record_bytes;
    remote_entries_free(&guess->entries);
}

static void unref(struct forecast *forecast)
{
    assert(forecast->references > 0);
    forecast->references--;
    if (forecast->references)
        return;
    while (forecast->ahead)
        forget(forecast->ahead);
    HASH_CLEAR(hh, forecast->guesses);
    cluster_unref(forecast->cluster);
    arena_free(&forecast->arena);
    free(forecast);
}

static struct forecast *find_forecast(const struct peer *peer)
{
    struct forecast *forecast;
    DL_SEARCH_SCALAR(forecasts, forecast, peer.user, peer->user);
    return forecast;
}

static struct guess *find_guess(const struct forecast *forecast, const void *key)
{
    struct guess *guess = NULL;
    if (forecast)
        HASH_FIND(hh, forecast->guesses, key, DIGEST_SIZE, guess);
    return guess;
}

static bool is_switched_on(void)
{
    return cluster_current && settings->remote_prefetch;
}

static void start_work(void);

/* ---- Downloading outputs ---- */

static bool is_known_to_match(const struct forecast *forecast, const struct remote_entry *remote)
{
    if (!product_has_rows(remote->entry->wire->product))
        return true;
    for (size_t i = 0; i < forecast->accepted_count; i++)
        if (digest_equal(&forecast->accepted[i], &remote->common_rows))
            return true;
    return false;
}

static void choose_entry(struct guess *guess)
{
    for (size_t i = 0; i < guess->entries.count && !guess->chosen; i++)
        if (is_known_to_match(guess->forecast, guess->entries.items[i]))
            guess->chosen = guess->entries.items[i];
}

/* A large download widens beyond one piece only while the link proves fast. */
static uint64_t at_most_a_piece(uint64_t size)
{
    return size < MAX_OBJECT_BYTES ? size : MAX_OBJECT_BYTES;
}

static void on_downloaded(struct remote_wait *wait)
{
    struct guess *guess = container_of(wait, struct guess, download);
    in_flight--;
    bytes_in_flight -= at_most_a_piece(guess->output_bytes);
    move(guess, READ);
    forget(guess); /* the local store answers from here on */
    unref(guess->forecast);
    start_work();
}

static void start_download(struct guess *guess)
{
    struct forecast *forecast = guess->forecast;
    uint64_t size = entry_output_bytes(guess->chosen->entry);
    if (forecast->unasked_bytes + size > settings->remote_prefetch)
        return;
    if (bytes_in_flight + at_most_a_piece(size) > MOST_BYTES_IN_FLIGHT)
        return;
    guess->download.done = on_downloaded;
    if (!download_ahead(&guess->download, guess->chosen))
        return;
    move(guess, DOWNLOADING);
    guess->output_bytes = size;
    forecast->unasked_bytes += size;
    forecast->references++;
    bytes_in_flight += at_most_a_piece(size);
    in_flight++;
}

/* ---- Reading records ---- */

struct reading {
    struct thread_job job;
    struct guess *guess;
    struct remote_entries entries;
    struct counter_deltas deltas;
    int64_t started_ms;
};

/* When many nodes start at once, their guesses must not be what overloads the store. */
static void follow_stores_load(const struct reading *reading)
{
    bool slow = (uint64_t)(now_ms() - reading->started_ms) > settings->remote_timeout / 4;
    if (slow || reading->deltas.counts[COUNTER_remote_retries])
        most_in_flight =
            most_in_flight > 2 * FEWEST_REQUESTS ? most_in_flight / 2 : FEWEST_REQUESTS;
    else if (most_in_flight < MOST_PREFETCH_REQUESTS)
        most_in_flight++;
}

static void read_records(struct thread_job *job)
{
    struct reading *reading = container_of(job, struct reading, job);
    const struct forecast *forecast = reading->guess->forecast;
    remote_entries_read(&reading->entries, forecast->cluster, forecast->sources,
                        &reading->guess->key, (struct remote_tried){0}, &reading->deltas);
}

static void after_reading(struct thread_job *job)
{
    struct reading *reading = container_of(job, struct reading, job);
    struct guess *guess = reading->guess;
    struct forecast *forecast = guess->forecast;
    const uint64_t *counts = reading->deltas.counts;
    bool answered = !counts[COUNTER_remote_errors] && !counts[COUNTER_remote_skipped];
    in_flight--;
    follow_stores_load(reading);
    move(guess, READ);
    guess->read_ms = now_ms();
    guess->entries = reading->entries;
    guess->missed &= answered && !guess->entries.count;
    remote_entries_adopt(&guess->entries, forecast->cluster);
    counter_deltas_flush(&reading->deltas);
    free(reading);

    for (size_t i = 0; i < guess->entries.count; i++)
        guess->record_bytes += guess->entries.items[i]->entry->arena.size;
    record_bytes += guess->record_bytes;
    choose_entry(guess);
    while (guess->waits) {
        struct remote_wait *wait = guess->waits;
        remote_wait_cancel(wait);
        wait->done(wait);
    }
    unref(forecast);
    start_work();
}

static void start_reading(struct guess *guess)
{
    struct reading *reading = record_bytes < MOST_RECORD_BYTES ? malloc(sizeof *reading) : NULL;
    if (!reading)
        return;
    *reading = (struct reading){.job = {.run = read_records, .done = after_reading},
                                .guess = guess,
                                .started_ms = now_ms()};
    move(guess, READING);
    guess->forecast->references++;
    in_flight++;
    thread_job_start(&readers, &reading->job);
}

/* In the order in which the keys are expected. */
static void start_work(void)
{
    for (struct forecast *forecast = forecasts; forecast; forecast = forecast->next) {
        for (struct guess *guess = forecast->ahead; guess; guess = guess->next) {
            if (in_flight >= most_in_flight)
                return;
            if (guess->state == WANTED)
                start_reading(guess);
            else if (guess->state == READ && guess->chosen && !guess->asked)
                start_download(guess);
        }
    }
}

static void want_from(struct guess *guess)
{
    for (size_t i = 0; guess && i < KEYS_AHEAD; i++, guess = guess->following) {
        if (guess->state != LISTED)
            continue;
        move(guess, WANTED);
        DL_APPEND(guess->forecast->ahead, guess);
    }
    start_work();
}

/* ---- Searching for a trail ---- */

struct search {
    struct thread_job job;
    struct forecast *forecast;
    struct digest key;
    const Bundle__Trail *trail;
    bool *local; /* for each step: the local store has an entry for this user */
    struct counter_deltas deltas;
    struct arena arena;
};

struct local_query {
    const struct peer *peer;
    bool found;
};

static bool on_local_row(void *data, const struct entry_row *row)
{
    struct local_query *query = data;
    query->found = access_may_use(query->peer, row->scope, &(Wire__Request)WIRE__REQUEST__INIT);
    return !query->found;
}

static void mark_local_steps(void *data, struct db *db)
{
    struct search *search = data;
    for (size_t i = 0; i < search->trail->n_steps; i++) {
        struct local_query query = {.peer = &search->forecast->peer};
        struct key_cursor cursor = {0};
        memcpy(&cursor.key, search->trail->steps[i]->key.data, DIGEST_SIZE);
        query_by_key(db, cursor, &cursor.key, on_local_row, &query);
        search->local[i] = query.found;
    }
}

static void read_trail(struct thread_job *job)
{
    struct search *search = container_of(job, struct search, job);
    struct error ignored; /* download_ahead() asks the index again */
    search->trail =
        trail_read(search->forecast->sources, &search->key, &search->arena, &search->deltas);
    if (search->trail)
        search->local = arena_array(&search->arena, search->trail->n_steps, sizeof *search->local);
    if (search->local)
        index_call(mark_local_steps, search, &ignored);
}

static struct guess *add_guess(struct forecast *forecast, const void *key, enum guess_state state)
{
    static uint64_t serial;
    if (HASH_COUNT(forecast->guesses) >= MOST_KEYS)
        return NULL;
    struct guess *guess = arena_alloc(&forecast->arena, sizeof *guess);
    if (!guess)
        return NULL;
    *guess = (struct guess){.id = ++serial, .state = state, .forecast = forecast};
    memcpy(&guess->key, key, DIGEST_SIZE);
    HASH_ADD(hh, forecast->guesses, key, DIGEST_SIZE, guess);
    return guess;
}

static void follow_trail(const struct search *search)
{
    struct guess *first = NULL, **link = &first;
    for (size_t i = 0; i < search->trail->n_steps; i++) {
        const Bundle__Step *step = search->trail->steps[i];
        struct guess *guess = find_guess(search->forecast, step->key.data);
        if (!guess)
            guess = add_guess(search->forecast, step->key.data, search->local[i] ? DONE : LISTED);
        if (!guess)
            break;
        if (guess->state == LISTED)
            guess->missed = step->missed;
        *link = guess;
        link = &guess->following;
    }
    want_from(first);
}

static void after_search(struct thread_job *job)
{
    struct search *search = container_of(job, struct search, job);
    struct forecast *forecast = search->forecast;
    counter_deltas_flush(&search->deltas);
    if (search->local)
        forecast->fruitless_searches--;
    if (search->local && !forecast->ended)
        follow_trail(search);
    else if (!forecast->ended)
        trail_note_unforeseen(&forecast->peer, &search->key);
    arena_free(&search->arena);
    free(search);
    unref(forecast);
}

/* A search counts as fruitless until it has found a trail. */
static void start_search(struct forecast *forecast, const struct digest *key)
{
    struct guess *guess = add_guess(forecast, key, DONE); /* so that it is searched for once */
    bool worth_it = guess && forecast->fruitless_searches < MOST_FRUITLESS_SEARCHES;
    struct search *search = worth_it ? malloc(sizeof *search) : NULL;
    if (!search) {
        trail_note_unforeseen(&forecast->peer, key);
        return;
    }
    *search = (struct search){
        .job = {.run = read_trail, .done = after_search}, .forecast = forecast, .key = *key};
    forecast->fruitless_searches++;
    forecast->references++;
    thread_job_start(&searchers, &search->job);
}

/* ---- What requests and look-ups do ---- */

static struct forecast *new_forecast(const struct peer *peer)
{
    struct forecast *forecast = malloc(sizeof *forecast);
    if (!forecast)
        return NULL;
    *forecast = (struct forecast){.peer = *peer,
                                  .cluster = cluster_ref(cluster_current),
                                  .active_ms = now_ms(),
                                  .references = 1};
    forecast->sources = sources_of(cluster_current, peer, &forecast->arena);
    DL_APPEND(forecasts, forecast);
    return forecast;
}

bool prefetch_await(struct remote_wait *wait, const struct peer *peer, const struct digest *key)
{
    if (!is_switched_on())
        return false;
    struct forecast *forecast = find_forecast(peer);
    if (!forecast)
        forecast = new_forecast(peer);
    struct guess *guess = find_guess(forecast, key);
    if (forecast && !guess)
        start_search(forecast, key);
    if (!guess || guess->state != READING)
        return false;
    wait->list = &guess->waits;
    DL_APPEND(guess->waits, wait);
    return true;
}

struct prefetched prefetch_take(const struct peer *peer, const struct digest *key)
{
    struct guess *guess = find_guess(find_forecast(peer), key);
    if (!guess || (guess->state != READ && guess->state != DOWNLOADING))
        return (struct prefetched){0};
    struct prefetched prefetched = {.entries = &guess->entries, .missed_again = guess->missed};
    guess->missed = false;
    return prefetched;
}

void remote_note_request(const struct peer *peer, const struct digest *key,
                         const Wire__Request *request)
{
    if (!is_switched_on() || request_fact(request, FACT_PRIVATE))
        return;
    trail_note_request(peer, key);
    struct forecast *forecast = find_forecast(peer);
    if (!forecast)
        return;
    forecast->active_ms = now_ms();
    struct guess *guess = find_guess(forecast, key);
    if (!guess || guess->asked)
        return;
    guess->asked = true;
    forecast->unasked_bytes -= guess->output_bytes;
    if (guess->state == LISTED || guess->state == WANTED)
        forget(guess); /* the request's own look-up is as fast */
    want_from(guess->following);
}

void remote_note_result(const struct peer *peer, const struct entry *entry)
{
    if (!is_switched_on() || request_fact(entry->wire->request, FACT_PRIVATE))
        return;
    trail_note_result(peer, entry);
    struct guess *guess = find_guess(find_forecast(peer), &entry->key);
    if (guess && guess->state == READ)
        forget(guess);
}

void remote_note_match(const struct peer *peer, const struct remote_entry *remote)
{
    struct forecast *forecast = find_forecast(peer);
    if (!forecast || forecast->accepted_count >= MOST_ACCEPTED ||
        is_known_to_match(forecast, remote))
        return;
    ARENA_PUSH(&forecast->arena, forecast->accepted, forecast->accepted_count, remote->common_rows);
    for (struct guess *guess = forecast->ahead; guess; guess = guess->next)
        choose_entry(guess);
    start_work();
}

/* ---- Forgetting ---- */

static void end_forecast(struct forecast *forecast)
{
    DL_DELETE(forecasts, forecast);
    forecast->ended = true;
    unref(forecast);
}

static void forget_old_records(struct forecast *forecast, int64_t now)
{
    struct guess *guess, *next;
    DL_FOREACH_SAFE (forecast->ahead, guess, next)
        if (guess->state == READ && now - guess->read_ms > KEEP_MS)
            forget(guess);
}

void prefetch_tick(void)
{
    int64_t now = now_ms();
    struct forecast *forecast, *next;
    DL_FOREACH_SAFE (forecasts, forecast, next) {
        bool full = HASH_COUNT(forecast->guesses) >= MOST_KEYS;
        if (now - forecast->active_ms > RUN_GAP_MS || full)
            end_forecast(forecast);
        else
            forget_old_records(forecast, now);
    }
    start_work();
}

void prefetch_end(void)
{
    struct forecast *forecast, *next;
    DL_FOREACH_SAFE (forecasts, forecast, next)
        end_forecast(forecast);
}
