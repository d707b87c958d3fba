#include "client/lib/api/exchange.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/units.h"
#include "client/lib/api/lease.h"
#include "client/lib/api/produce.h"
#include "client/lib/check/check.h"
#include "client/lib/transport/ancestors.h"

#include <stdlib.h>

enum {
    USUAL_TIMEOUT_MS = 2 * 3600 * 1000,
    RESTART_MS = 5000,
    MOST_LOSSES = 8,
    ANSWER_MS = 30 * 1000
};

enum step {
    GO_ON,
    DONE,
    FAILED
};

bool exchange_deadline(int timeout, int64_t *deadline, struct error *error)
{
    uint64_t length = timeout < 0 ? USUAL_TIMEOUT_MS : timeout;
    const char *setting = timeout < 0 ? getenv("KERNCACHE_TIMEOUT") : NULL;
    if (setting && *setting && !parse_duration(setting, &length, error))
        return fail_within(error, "KERNCACHE_TIMEOUT");
    *deadline = now_ms() + (int64_t)length;
    return true;
}

static bool send_message(struct exchange *exchange, const ProtobufCMessage *message,
                         struct error *error)
{
    return link_send(exchange->link, message, NULL, exchange->deadline, error);
}

static void take_candidate(struct exchange *exchange, const Wire__Candidate *candidate)
{
    kc_result *result = exchange->result;
    kc_outcome outcome = candidate->origin == WIRE__CANDIDATE__ORIGIN__STORED  ? KC_HIT
                         : candidate->origin == WIRE__CANDIDATE__ORIGIN__BUILT ? KC_BUILT
                                                                               : KC_JOINED;
    result_set(result, outcome, candidate->product, candidate->failure, candidate->uncached,
               result->outputs.count ? NULL : candidate->folder);
    result->hold = candidate->hold;
}

/* `own` is a result that this process built just now, whose inputs need no second look. */
static enum step judge(struct exchange *exchange, const Wire__Candidate *candidate, bool own,
                       struct error *error)
{
    kc_result *result = exchange->result;
    struct check check = {exchange->link, exchange->deadline, &result->arena, exchange->plan,
                          candidate};
    result->key = hex(candidate->key.data, candidate->key.len);
    bool ok = outputs_check(candidate->product, error) &&
              check_candidate(&check, !own, &result->outputs, error);
    Wire__Accept accept = WIRE__ACCEPT__INIT;
    Wire__Reject reject = WIRE__REJECT__INIT;
    accept.learned = reject.learned = bytes_of_buf(&check.learned);
    reject.difference = (char *)check.difference;
    reject.damaged = check.damaged;
    reject.variant = bytes_of(&check.variant, sizeof check.variant);
    ok = ok && send_message(exchange, check.difference ? &reject.base : &accept.base, error);
    buf_free(&check.learned);
    if (!ok) {
        exchange->link->broken = true;
        descriptors_close(&result->outputs);
        return FAILED;
    }
    if (check.difference)
        return GO_ON;
    take_candidate(exchange, candidate);
    return DONE;
}

static bool ask_to_build(struct exchange *exchange, const Wire__Miss *miss, struct error *error)
{
    struct plan *plan = exchange->plan;
    struct arena *arena = &exchange->result->arena;
    exchange->result->key = hex(miss->key.data, miss->key.len);
    Wire__Build build = WIRE__BUILD__INIT;
    Wire__Context folders = WIRE__CONTEXT__INIT;
    if (plan->request.kind == WIRE__KIND__KIND_MODULE && !plan->require_hit) {
        build.context = &plan->context;
        build.view = host_view(arena);
    } else if (!plan->request.n_sources) { /* only so that `why` can name the folders */
        folders.slots = plan->context.slots;
        folders.n_slots = plan->context.n_slots;
        build.context = &folders;
    }
    build.no_wait = plan->no_wait;
    build.never = plan->require_hit;
    build.thread = plan->thread;
    lineage_describe(arena, &build);
    return send_message(exchange, &build.base, error);
}

static void keep_unstored(struct exchange *exchange, Wire__Publish *publish,
                          struct descriptors *outputs, const struct error *why)
{
    kc_result *result = exchange->result;
    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.detail = arena_strdup(&result->arena, why->message);
    result->outputs = *outputs;
    outputs->count = 0;
    result_set(result, KC_BUILT, publish->product, publish->failure,
               publish->uncached ? publish->uncached : &uncached, NULL);
}

bool exchange_publish(struct exchange *exchange, Wire__Publish *publish,
                      struct descriptors *outputs)
{
    struct error error = {ERR_DAEMON, .message = "the cache is switched off"};
    struct link *link = exchange->link;
    enum step step = link && link_send(link, &publish->base, outputs, exchange->deadline, &error)
                         ? GO_ON
                         : FAILED;
    while (step == GO_ON) {
        Wire__Frame *frame =
            link_receive(link, &exchange->result->arena, exchange->deadline, &error);
        Wire__Frame__BodyCase kind = frame ? frame->body_case : WIRE__FRAME__BODY__NOT_SET;
        if (kind == WIRE__FRAME__BODY_LEASE)
            break;
        if (kind == WIRE__FRAME__BODY_CANDIDATE)
            step = judge(exchange, frame->candidate,
                         frame->candidate->origin == WIRE__CANDIDATE__ORIGIN__BUILT, &error);
        else if (!frame ||
                 (kind != WIRE__FRAME__BODY_WAITING && !link_unexpected(link, frame, &error)))
            step = FAILED;
    }
    if (step == FAILED) {
        if (link)
            link->broken = true;
        keep_unstored(exchange, publish, outputs, &error);
    }
    descriptors_close(outputs);
    return step != GO_ON;
}

static enum step use_lease(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error)
{
    bool ok = exchange->plan->request.kind == WIRE__KIND__KIND_GROUP
                  ? lease_begin(exchange, heartbeat_ms, error)
                  : produce(exchange, heartbeat_ms, error);
    if (!ok && exchange->link)
        exchange->link->broken = true; /* which hands the lease on */
    return ok ? DONE : FAILED;
}

static enum step converse(struct exchange *exchange, struct error *error)
{
    struct plan *plan = exchange->plan;
    Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
    acquire.request = &plan->request;
    acquire.label = plan->label;
    acquire.recache = plan->recache;
    enum step step = send_message(exchange, &acquire.base, error) ? GO_ON : FAILED;
    /* The first answer waits for no build, so a daemon that is stopped shows early. */
    struct deadline deadline = exchange->deadline;
    if (deadline.at > now_ms() + ANSWER_MS)
        deadline.at = now_ms() + ANSWER_MS;
    const char *awaited = "the daemon did not answer";
    for (; step == GO_ON; deadline = exchange->deadline) {
        Wire__Frame *frame =
            link_receive(exchange->link, &exchange->result->arena, deadline, error);
        if (!frame) {
            if (exchange->link->broken && error->code == ERR_TIMEOUT)
                error_set(error, ERR_TIMEOUT, "%s timed out: %s", plan->label, awaited);
            return FAILED;
        }
        if (frame->body_case == WIRE__FRAME__BODY_CANDIDATE) {
            step = judge(exchange, frame->candidate, false, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_MISS) {
            step = ask_to_build(exchange, frame->miss, error) ? GO_ON : FAILED;
        } else if (frame->body_case == WIRE__FRAME__BODY_LEASE) {
            step = use_lease(exchange, frame->lease->heartbeat_ms, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_WAITING) {
            awaited = arena_printf(&exchange->result->arena, "still %s", frame->waiting->text);
            if (exchange->progress)
                exchange->progress(exchange->data, frame->waiting->text);
        } else {
            link_unexpected(exchange->link, frame, error);
            step = FAILED;
        }
    }
    return step;
}

/* Until `retry_until`, a daemon that is not there may be on its way back. */
static struct link *new_link(struct exchange *exchange, int64_t retry_until, struct error *error)
{
    struct address found;
    if (!exchange->address && !client_address(exchange->client, &found, error))
        return NULL;
    for (;;) {
        struct link *link =
            dial(exchange->address ? exchange->address : &found, true, exchange->deadline, error);
        if (link || error->code != ERR_DAEMON || now_ms() >= retry_until ||
            !dial_pause(exchange->deadline, error))
            return link;
    }
}

static bool run_with_daemon(struct exchange *exchange, struct error *error)
{
    kc_result *result = exchange->result;
    int64_t retry_until = 0;
    for (int losses = 0; losses < MOST_LOSSES;) {
        struct link *reused = client_reuse(exchange->client);
        if (!(exchange->link = reused ? reused : new_link(exchange, retry_until, error)))
            return false;
        enum step step = converse(exchange, error);
        bool lost = step == FAILED && error->code == ERR_DAEMON && !result->ran_here;
        if (exchange->link) { /* else a lease has it */
            exchange->link->broken |= lost;
            result->link = step == DONE && result->hold ? exchange->link : NULL;
            client_put(exchange->client, exchange->link, result->link);
        }
        if (!lost)
            return step == DONE;
        if (!reused || *result->key.text) {
            retry_until = now_ms() + RESTART_MS;
            losses++;
        }
    }
    return fail_within(error, "the daemon was lost %d times", MOST_LOSSES);
}

void exchange_run(struct exchange *exchange)
{
    struct error error;
    const struct plan *plan = exchange->plan;
    exchange->link = NULL;
    bool ok = !plan->disable ? run_with_daemon(exchange, &error)
              : plan->require_hit
                  ? fail(&error, ERR_MISS, "a hit is required, but the cache is switched off")
                  : use_lease(exchange, 0, &error) == DONE;
    if (!ok)
        exchange->result->error = error;
}
