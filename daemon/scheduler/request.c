#include "daemon/scheduler/request.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/loop_channel.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/history/why.h"
#include "daemon/scheduler/inherited_limits.h"
#include "daemon/scheduler/job.h"
#include "daemon/scheduler/nesting.h"
#include "daemon/scheduler/origin.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/holds.h"
#include "daemon/store/memo.h"
#include "daemon/store/store.h"
#include "proto/request.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

enum {
    /* After this many jobs a request relies on no other build, so that every request ends. */
    MOST_JOINS = 2 * MAX_VARIANTS,
    LONGEST_HEARTBEAT_MS = 250
};

/*               ┌───────────── Reject ─────────────┐
 *               ▼                                  │       Fetch
 *   NEW ──▶ LOOKING ───────── an entry ───────▶ OFFERED ◀───────▶ OPENING
 *            │ ▲  │                                ▲
 *            ▼ │  └── none, after Build ─▶ WAITING ┘ the job's result
 *           MISSED                          │ ▲  └──▶ EXPLAINING, where a hit is required
 *                                           ▼ │ Publish
 *                                          LEASED
 *
 * A job may also end with entries that a remote store has. The request takes each in turn through
 * PREVIEWED, where the client checks the manifest, and DOWNLOADING, and then back to LOOKING.
 *
 * LOOKING, OPENING and EXPLAINING await a callback that cannot be cancelled. A request that is
 * closed in one of them stays ORPHANED until the callback comes. Every state leads to ENDED. */
enum request_state {
    REQUEST_NEW,
    REQUEST_LOOKING,
    REQUEST_OFFERED,
    REQUEST_OPENING,
    REQUEST_MISSED,
    REQUEST_WAITING,
    REQUEST_LEASED,
    REQUEST_PREVIEWED,
    REQUEST_DOWNLOADING,
    REQUEST_EXPLAINING,
    REQUEST_ORPHANED,
    REQUEST_ENDED
};

#define NEXT(state) TO(REQUEST_##state)
static const struct state states[] = {
    [REQUEST_NEW] = {"new", NEXT(LOOKING) | NEXT(ENDED)},
    [REQUEST_LOOKING] = {"looking", NEXT(OFFERED) | NEXT(MISSED) | NEXT(WAITING) | NEXT(PREVIEWED) |
                                        NEXT(DOWNLOADING) | NEXT(ORPHANED) | NEXT(ENDED)},
    [REQUEST_OFFERED] = {"offered", NEXT(LOOKING) | NEXT(OPENING) | NEXT(ENDED)},
    [REQUEST_OPENING] = {"opening", NEXT(OFFERED) | NEXT(ORPHANED)},
    [REQUEST_MISSED] = {"missed", NEXT(LOOKING) | NEXT(ENDED)},
    [REQUEST_WAITING] = {"waiting", NEXT(OFFERED) | NEXT(LEASED) | NEXT(LOOKING) |
                                        NEXT(EXPLAINING) | NEXT(ENDED)},
    [REQUEST_LEASED] = {"leased", NEXT(WAITING) | NEXT(ENDED)},
    [REQUEST_PREVIEWED] = {"previewed", NEXT(DOWNLOADING) | NEXT(LOOKING) | NEXT(ENDED)},
    [REQUEST_DOWNLOADING] = {"downloading", NEXT(LOOKING) | NEXT(ENDED)},
    [REQUEST_EXPLAINING] = {"explaining", NEXT(ORPHANED) | NEXT(ENDED)},
    [REQUEST_ORPHANED] = {"orphaned", NEXT(ENDED)},
    [REQUEST_ENDED] = {"ended", 0},
};

/* How many times stall-timeout a client has for its next frame. To check a candidate, it may have
 * to hash large files on a slow mount. In WAITING and LEASED the job's deadlines apply. */
static const int64_t stalls_allowed[REQUEST_ENDED] = {
    [REQUEST_OFFERED] = 10, [REQUEST_PREVIEWED] = 10, [REQUEST_MISSED] = 1};

struct request {
    uint64_t id;
    enum request_state state;
    int64_t since_ms; /* in this state, by the loop's clock */
    struct reply_to reply_to;
    struct arena arena;
    struct job_order order; /* its `build` is NULL until the client has sent Build */
    struct waiter *waiter;  /* while WAITING or LEASED */

    /* While OFFERED or OPENING. */
    struct entry *offered; /* held; NULL for a failed build */
    Wire__Candidate__Origin origin;

    /* What the latest job found in a remote store. */
    struct remote_entries remote_entries;
    struct remote_entry *previewed; /* one of them, while PREVIEWED */
    struct remote_wait download;    /* while DOWNLOADING */

    /* What has been tried so far. */
    uint64_t *rejected; /* ids of entries */
    size_t rejected_count;
    const char *difference; /* from the first entry that the client rejected */
    size_t joins, builds;
    bool counted; /* among the `requests` of `stats` */

    struct request *prev, *next;
};

static struct request *requests;

static void move(struct request *request, enum request_state to)
{
    request->state = state_machine_move(states, "request", request->id, request->state, to);
    request->since_ms = (int64_t)uv_now(uv_default_loop());
}

/* A look-up that misses and wants no build is left out, or the hit rate would mean little: the
 * launcher tries two keys before it builds, and adapters probe. */
static void count_request(struct request *request)
{
    counters[COUNTER_requests] += !request->counted;
    request->counted = true;
}

static void send_message(struct request *request, const ProtobufCMessage *message)
{
    loop_channel_send(request->reply_to.channel, message, NULL);
}

/* ---- Ending ---- */

static void drop_offer(struct request *request)
{
    if (request->offered)
        holds_release(request->offered->id, false);
    entry_unref(request->offered);
    request->offered = NULL;
}

static void free_request(struct request *request)
{
    assert(!request->waiter);
    move(request, REQUEST_ENDED);
    drop_offer(request);
    remote_wait_cancel(&request->download);
    remote_entries_free(&request->remote_entries);
    DL_DELETE(requests, request);
    arena_free(&request->arena);
    free(request);
}

static void finish(struct request *request)
{
    request->reply_to.ended(request->reply_to.data);
    free_request(request);
}

static void finish_with_error(struct request *request, const struct error *error)
{
    /* A lease holder may be sending just now. Its next request must not meet those frames. */
    if (request->state == REQUEST_LEASED)
        loop_channel_refuse(request->reply_to.channel, error);
    else
        loop_channel_send_error(request->reply_to.channel, error);
    finish(request);
}

void request_close(struct request *request)
{
    if (states[request->state].next & NEXT(ORPHANED)) {
        request->reply_to.ended(request->reply_to.data);
        move(request, REQUEST_ORPHANED);
        return;
    }
    if (request->waiter)
        job_leave(request->waiter);
    request->waiter = NULL;
    finish(request);
}

/* ---- Offering an entry ---- */

/* `report` is that of the job's build, or NULL for an entry from the store. */
static void offer(struct request *request, struct entry *entry, Wire__Candidate__Origin origin,
                  const Wire__Publish *report)
{
    assert(entry || report);
    if (entry && !holds_take(entry->id)) {
        finish_with_error(request, &out_of_memory);
        return;
    }
    move(request, REQUEST_OFFERED);
    request->offered = entry_ref(entry);
    request->origin = origin;

    struct arena arena = {0};
    struct path folder;
    Wire__Candidate candidate = WIRE__CANDIDATE__INIT;
    candidate.origin = origin;
    candidate.key = bytes_of(&request->order.key, DIGEST_SIZE);
    if (report) {
        candidate.product = report->product;
        candidate.failure = report->failure;
        candidate.uncached = report->uncached;
    }
    if (entry) {
        folder = cache_dir_entry_path(entry->scope, entry->id);
        candidate.hold = entry->id;
        candidate.product = entry->wire->product;
        candidate.stamps = memo_stamps(request->order.peer.user, entry, &arena);
        candidate.folder = folder.text;
    }
    send_message(request, &candidate.base);
    arena_free(&arena);
}

static bool may_offer(const struct request *request, const struct entry *entry)
{
    const struct job_order *order = &request->order;
    for (size_t i = 0; i < request->rejected_count; i++)
        if (request->rejected[i] == entry->id)
            return false;
    return !order->acquire->recache &&
           access_may_use(&order->peer, entry->scope, order->acquire->request);
}

/* The most recently used entry that the client has not rejected yet, or NULL. */
static struct entry *choose_entry(const struct request *request, const struct entry_list *variants)
{
    struct entry *best = NULL;
    for (size_t i = 0; i < variants->count; i++) {
        struct entry *entry = variants->entries[i];
        if (may_offer(request, entry) && (!best || entry->used_ms > best->used_ms))
            best = entry;
    }
    return best;
}

/* ---- Entries in a remote store ---- */

static void look_up(struct request *request);

static void note_tried(struct request *request, struct digest digest)
{
    struct remote_tried *tried = &request->order.tried;
    ARENA_PUSH(&request->arena, tried->digests, tried->count, digest);
}

static void on_downloaded(struct remote_wait *download)
{
    look_up(container_of(download, struct request, download));
}

static void download(struct request *request, struct remote_entry *remote)
{
    move(request, REQUEST_DOWNLOADING);
    note_tried(request, remote_entry_summarize(remote).copy);
    request->download.done = on_downloaded;
    if (request->arena.failed)
        finish_with_error(request, &out_of_memory);
    else if (!remote_download(&request->download, remote))
        look_up(request);
}

static void preview(struct request *request, struct remote_entry *remote)
{
    const struct entry *entry = remote_entry_summarize(remote).entry;
    move(request, REQUEST_PREVIEWED);
    request->previewed = remote;
    request->origin = WIRE__CANDIDATE__ORIGIN__STORED;

    struct arena arena = {0};
    struct path folder = cache_dir_entry_path(entry->scope, entry->id);
    Wire__Candidate candidate = WIRE__CANDIDATE__INIT;
    candidate.preview = true;
    candidate.key = bytes_of(&request->order.key, DIGEST_SIZE);
    candidate.product = entry->wire->product;
    candidate.stamps = memo_stamps(request->order.peer.user, entry, &arena);
    candidate.folder = folder.text;
    send_message(request, &candidate.base);
    arena_free(&arena);
}

/* The newest that is still to be tried, or NULL. The job may have been another user's. */
static struct remote_entry *choose_remote_entry(const struct request *request)
{
    for (size_t i = 0; i < request->remote_entries.count; i++) {
        struct remote_entry *remote = request->remote_entries.items[i];
        if (may_offer(request, remote_entry_summarize(remote).entry) &&
            !remote_entry_was_tried(remote, request->order.tried))
            return remote;
    }
    return NULL;
}

/* A client of release 0.1 cannot check a manifest without the outputs. */
static void try_remote_entry(struct request *request, struct remote_entry *remote)
{
    struct remote_entry_summary summary = remote_entry_summarize(remote);
    if (request->order.build->checks_previews && !summary.downloaded &&
        product_has_rows(summary.entry->wire->product))
        preview(request, remote);
    else
        download(request, remote);
}

/* ---- Looking up ---- */

static void join_job(struct request *request);

static void on_found(void *data, const struct entry_list *variants)
{
    struct request *request = data;
    if (request->state == REQUEST_ORPHANED) {
        free_request(request);
        return;
    }
    struct entry *entry = choose_entry(request, variants);
    struct remote_entry *remote = choose_remote_entry(request);
    if (entry) {
        offer(request, entry, WIRE__CANDIDATE__ORIGIN__STORED, NULL);
    } else if (remote) {
        try_remote_entry(request, remote);
    } else if (request->order.build) {
        join_job(request);
    } else {
        Wire__Miss miss = WIRE__MISS__INIT;
        miss.key = bytes_of(&request->order.key, DIGEST_SIZE);
        miss.may_fetch = remote_is_on();
        move(request, REQUEST_MISSED);
        send_message(request, &miss.base);
    }
}

/* The request may have ended when this returns. */
static void look_up(struct request *request)
{
    move(request, REQUEST_LOOKING);
    store_look_up(&request->order.key, on_found, request);
}

/* ---- Waiting for a job ---- */

static struct miss describe_miss(const struct request *request)
{
    const struct job_order *order = &request->order;
    bool is_command = order->acquire->request->kind == WIRE__KIND__KIND_COMMAND;
    bool probe = order->build->probe || (is_command && nesting_is_within_probe(&order->origin));
    return (struct miss){.peer = &order->peer,
                         .key = &order->key,
                         .request = order->acquire->request,
                         .label = order->acquire->label,
                         .description = order->build->description,
                         .probe = probe,
                         .difference = request->difference,
                         .recache = order->acquire->recache,
                         .being_built = job_runs_for_another(order),
                         .context = order->build->context};
}

static void on_progress(void *data, const char *waiting_for)
{
    Wire__Waiting waiting = WIRE__WAITING__INIT;
    waiting.text = (char *)waiting_for;
    send_message(data, &waiting.base);
}

static void on_producing(void *data)
{
    struct request *request = data;
    request->builds++;
    if (request->builds == 1) {
        struct miss miss = describe_miss(request);
        why_note(&miss, NULL, NULL);
    }
}

static void on_leased(void *data)
{
    uint64_t interval = settings->lease_timeout / 4 + 1;
    Wire__Lease lease = WIRE__LEASE__INIT;
    lease.heartbeat_ms = interval < LONGEST_HEARTBEAT_MS ? interval : LONGEST_HEARTBEAT_MS;
    lease.max_output_size = settings->max_output_size;
    move(data, REQUEST_LEASED);
    send_message(data, &lease.base);
}

static void on_uncached(void *data, const Wire__Uncached *uncached)
{
    struct miss miss = describe_miss(data);
    miss.uncached = uncached;
    why_note_uncached(&miss);
}

static bool has_wider_limits(const struct request *request)
{
    return inherited_limits_compare(request->order.peer.pid).caller_is_wider;
}

static void on_retry(void *data, enum job_retry retry);

static void on_result(void *data, struct entry *entry, Wire__Candidate__Origin origin,
                      const Wire__Publish *report)
{
    struct request *request = data;
    request->waiter = NULL;
    /* The daemon's own limits may be what made another request's build fail. */
    if (!entry && origin == WIRE__CANDIDATE__ORIGIN__JOINED && has_wider_limits(request))
        on_retry(request, RETRY_EXCLUSIVE);
    else
        offer(request, entry, origin, report);
}

static void on_retry(void *data, enum job_retry retry)
{
    struct request *request = data;
    request->waiter = NULL;
    if (retry == RETRY_IN_CLIENT)
        request->order.location = BUILD_IN_CLIENT;
    if (retry == RETRY_EXCLUSIVE && request->order.sharing == JOB_SHARED)
        request->order.sharing = JOB_EXCLUSIVE;
    look_up(request);
}

static void on_found_remotely(void *data, const struct remote_entries *entries)
{
    struct request *request = data;
    request->waiter = NULL;
    remote_entries_free(&request->remote_entries);
    for (size_t i = 0; i < entries->count; i++)
        remote_entries_add(&request->remote_entries, entries->items[i]);
    look_up(request);
}

static void on_explained(void *data, const char *cause)
{
    struct request *request = data;
    if (request->state == REQUEST_ORPHANED) {
        free_request(request);
        return;
    }
    struct error error;
    error_set(&error, ERR_MISS, "%s is not in the cache, and a hit is required: %s",
              request->order.acquire->label, cause);
    finish_with_error(request, &error);
}

static void on_missed(void *data)
{
    struct request *request = data;
    struct miss miss = describe_miss(request);
    request->waiter = NULL;
    move(request, REQUEST_EXPLAINING);
    if (request->order.build->quiet)
        on_explained(request, "no remote store has it");
    else
        why_note(&miss, on_explained, request);
}

static void on_failed(void *data, const struct error *error)
{
    struct request *request = data;
    request->waiter = NULL;
    finish_with_error(request, error);
}

static void join_job(struct request *request)
{
    static const struct waiter_handlers handlers = {.progress = on_progress,
                                                    .producing = on_producing,
                                                    .leased = on_leased,
                                                    .uncached = on_uncached,
                                                    .result = on_result,
                                                    .retry = on_retry,
                                                    .found = on_found_remotely,
                                                    .missed = on_missed,
                                                    .failed = on_failed};
    request->joins++;
    if (request->joins > MOST_JOINS)
        request->order.sharing = JOB_SELF_RELIANT;
    move(request, REQUEST_WAITING);
    job_join(&request->order, &handlers, request, &request->waiter);
}

/* ---- The client's frames ---- */

static void count_hit(const struct entry *entry, Wire__Candidate__Origin origin)
{
    counters[origin == WIRE__CANDIDATE__ORIGIN__STORED ? COUNTER_hits : COUNTER_joined]++;
    counters[COUNTER_saved_ms] += entry->wire->product->cost_ms;
    holds_count_hit(entry->id);
}

static void handle_accept(struct request *request, const Wire__Accept *accept)
{
    struct entry *entry = request->offered;
    count_request(request);
    memo_learn(request->order.peer.user, accept->learned);
    if (entry) {
        if (request->origin != WIRE__CANDIDATE__ORIGIN__BUILT)
            count_hit(entry, request->origin);
        if (strcmp(entry->scope, request->order.peer.scope))
            holds_note_user(entry->id, request->order.peer.user);
        remote_note_result(&request->order.peer, entry);
        entry->used_ms = wall_ms();
        request->reply_to.keep_hold(request->reply_to.data, entry->id);
        entry_unref(entry);
        request->offered = NULL;
    }
    finish(request);
}

static void handle_accepted_preview(struct request *request, const Wire__Accept *accept)
{
    memo_learn(request->order.peer.user, accept->learned);
    remote_note_match(&request->order.peer, request->previewed);
    download(request, request->previewed);
}

static void remember_rejection(struct request *request, const Wire__Reject *reject)
{
    struct arena *arena = &request->arena;
    bytes_t variant = reject->variant;
    if (!request->difference)
        request->difference = arena_strndup(arena, reject->difference, MAX_NAME_BYTES);
    if (request->offered)
        ARENA_PUSH(arena, request->rejected, request->rejected_count, request->offered->id);
    if (request->offered && !reject->damaged && remote_is_on())
        note_tried(request,
                   product_build_digest(request->offered->wire->product, &request->order.key));
    if (request->state == REQUEST_PREVIEWED) {
        note_tried(request, remote_entry_summarize(request->previewed).build);
        counters[COUNTER_remote_declined]++;
    }
    if (request->origin == WIRE__CANDIDATE__ORIGIN__JOINED && variant.len <= DIGEST_SIZE)
        request->order.variant =
            bytes_of(arena_copy(arena, variant.data, variant.len), variant.len);
}

static void handle_reject(struct request *request, const Wire__Reject *reject)
{
    memo_learn(request->order.peer.user, reject->learned);
    remember_rejection(request, reject);
    if (request->offered && reject->damaged)
        store_verify_entry(request->offered);
    drop_offer(request);

    bool own_build = request->origin == WIRE__CANDIDATE__ORIGIN__BUILT;
    if (request->arena.failed) {
        finish_with_error(request, &out_of_memory);
    } else if (own_build && request->order.location == BUILD_IN_CLIENT) {
        struct error error;
        error_set(&error, ERR_SYSTEM, "the result was lost: %s", reject->difference);
        finish_with_error(request, &error);
    } else {
        if (own_build) /* the daemon sees other files than the client does */
            request->order.location = BUILD_IN_CLIENT;
        look_up(request);
    }
}

/* Opens the offered entry's outputs, for a client that cannot reach the store. */
struct output_opening {
    uv_work_t work;
    struct request *request;
    const struct entry *entry;
    struct descriptors outputs;
};

static void open_outputs(uv_work_t *work)
{
    struct output_opening *opening = container_of(work, struct output_opening, work);
    struct error ignored; /* without its files, the client rejects the entry as damaged */
    entry_folder_open(opening->entry, &opening->outputs, &ignored);
}

static void on_outputs_opened(uv_work_t *work, int status)
{
    (void)status;
    struct output_opening *opening = container_of(work, struct output_opening, work);
    struct request *request = opening->request;
    if (request->state == REQUEST_ORPHANED) {
        free_request(request);
    } else {
        Wire__Files files = WIRE__FILES__INIT;
        files.count = opening->outputs.count;
        move(request, REQUEST_OFFERED);
        loop_channel_send(request->reply_to.channel, &files.base, &opening->outputs);
    }
    descriptors_close(&opening->outputs);
    free(opening);
}

static bool handle_fetch(struct request *request, struct error *error)
{
    struct output_opening *opening = malloc(sizeof *opening);
    if (!opening)
        return fail_memory(error);
    *opening = (struct output_opening){.request = request, .entry = request->offered};
    move(request, REQUEST_OPENING);
    uv_queue_work(uv_default_loop(), &opening->work, open_outputs, on_outputs_opened);
    return true;
}

static bool handle_build(struct request *request, const Wire__Build *build, struct error *error)
{
    struct job_order *order = &request->order;
    if (build->context && !context_check(build->context, order->acquire->request, error))
        return false;
    if (!build->never || !(build->quiet || build->probe))
        count_request(request);
    order->build = message_copy(&request->arena, &build->base);
    if (order->build)
        order->origin = origin_of_request(&order->peer, order->build, &request->arena);
    if (request->arena.failed || !order->build)
        return fail_memory(error);
    order->location = access_build_location(&order->peer, order->acquire->request, order->build);
    if (order->location == BUILD_IN_DAEMON && has_wider_limits(request))
        order->location = BUILD_IN_CLIENT;
    look_up(request); /* a build may have ended since the miss */
    return true;
}

static bool handle_publish(struct request *request, Wire__Publish *publish, struct error *error)
{
    struct descriptors outputs;
    if (!product_check(publish->product, error))
        return false;
    if (!loop_channel_take_descriptors(request->reply_to.channel, publish->product->n_outputs,
                                       &outputs, error))
        return false;
    memo_learn(request->order.peer.user, publish->learned);
    move(request, REQUEST_WAITING);
    job_publish(request->waiter, publish, &outputs);
    descriptors_close(&outputs);
    return true;
}

static void handle_abandon(struct request *request, const Wire__Abandon *abandon)
{
    job_abandon(request->waiter, abandon);
    request->waiter = NULL;
    finish(request);
}

static bool refuse_frame(const struct request *request, const Wire__Frame *frame,
                         struct error *error)
{
    if (request->state == REQUEST_OPENING)
        return fail(error, ERR_PROTOCOL, "a frame came before the files that were asked for");
    if (request->state == REQUEST_OFFERED || request->state == REQUEST_PREVIEWED)
        return fail(error, ERR_PROTOCOL, "a candidate was answered with %s", frame_name(frame));
    return fail(error, ERR_PROTOCOL, "a frame of the kind %s was not expected while %s",
                frame_name(frame), states[request->state].name);
}

static bool expects(const struct request *request, Wire__Frame__BodyCase kind)
{
    switch (kind) {
    case WIRE__FRAME__BODY_ACCEPT:
    case WIRE__FRAME__BODY_REJECT:
        return request->state == REQUEST_OFFERED || request->state == REQUEST_PREVIEWED;
    case WIRE__FRAME__BODY_FETCH:
        return request->state == REQUEST_OFFERED && request->offered;
    case WIRE__FRAME__BODY_BUILD:
        return request->state == REQUEST_MISSED;
    case WIRE__FRAME__BODY_HEARTBEAT:
    case WIRE__FRAME__BODY_PUBLISH:
    case WIRE__FRAME__BODY_ABANDON:
        return request->state == REQUEST_LEASED;
    default:
        return false;
    }
}

bool request_handle(struct request *request, Wire__Frame *frame, struct error *error)
{
    if (!expects(request, frame->body_case))
        return refuse_frame(request, frame, error);
    switch (frame->body_case) {
    case WIRE__FRAME__BODY_FETCH:
        return handle_fetch(request, error);
    case WIRE__FRAME__BODY_BUILD:
        return handle_build(request, frame->build, error);
    case WIRE__FRAME__BODY_PUBLISH:
        return handle_publish(request, frame->publish, error);
    case WIRE__FRAME__BODY_ACCEPT:
        if (request->state == REQUEST_PREVIEWED)
            handle_accepted_preview(request, frame->accept);
        else
            handle_accept(request, frame->accept);
        return true;
    case WIRE__FRAME__BODY_REJECT:
        handle_reject(request, frame->reject);
        return true;
    case WIRE__FRAME__BODY_HEARTBEAT:
        job_heartbeat(request->waiter, frame->heartbeat);
        return true;
    default:
        handle_abandon(request, frame->abandon);
        return true;
    }
}

static bool check_acquire(const Wire__Acquire *acquire, struct error *error)
{
    if (!request_check(acquire->request, error))
        return false;
    if (strlen(acquire->label) > MAX_NAME_BYTES)
        return fail(error, ERR_LIMIT, "a label is over the limit of %d bytes", MAX_NAME_BYTES);
    return true;
}

bool request_open(struct request **opened, const struct reply_to *reply_to, const struct peer *peer,
                  const Wire__Acquire *acquire, struct arena *arena, struct error *error)
{
    static uint64_t serial;
    struct request *request = malloc(sizeof *request);
    *opened = request;
    if (!request)
        return fail_memory(error);
    *request = (struct request){.id = ++serial,
                                .reply_to = *reply_to,
                                .arena = *arena,
                                .order = {.peer = *peer, .acquire = acquire}};
    *arena = (struct arena){0};
    DL_APPEND(requests, request);
    struct error refusal;
    if (check_acquire(acquire, &refusal)) {
        request->order.key = request_key(acquire->request);
        remote_note_request(peer, &request->order.key, acquire->request);
        look_up(request);
    } else {
        count_request(request);
        counters[COUNTER_refused]++;
        finish_with_error(request, &refusal);
    }
    return true;
}

/* ---- Deadlines ---- */

/* The client reconnects if it wakes up. The end of its connection closes the request. */
static void drop_if_stalled(struct request *request, int64_t waited_ms)
{
    int64_t stalls = stalls_allowed[request->state];
    if (!stalls || waited_ms / stalls <= (int64_t)settings->stall_timeout)
        return;
    log_warning("dropping pid %d of %s: it did not answer about %s (stall-timeout)",
                request->order.peer.pid, request->order.peer.scope, request->order.acquire->label);
    loop_channel_close(request->reply_to.channel);
}

/* A download that is given up goes on. If it ends after all, later requests find its entry. */
static void watch_download(struct request *request, int64_t waited_ms)
{
    if ((uint64_t)waited_ms <= jobs_remote_round_ms()) {
        on_progress(request, "waiting for a remote store");
        return;
    }
    log_warning("the download of %s timed out (remote-timeout)", request->order.acquire->label);
    counters[COUNTER_timeouts]++;
    remote_wait_cancel(&request->download);
    look_up(request);
}

void requests_tick(void)
{
    int64_t now = (int64_t)uv_now(uv_default_loop());
    struct request *request, *next;
    DL_FOREACH_SAFE (requests, request, next) {
        if (request->state == REQUEST_DOWNLOADING)
            watch_download(request, now - request->since_ms);
        else
            drop_if_stalled(request, now - request->since_ms);
    }
}
