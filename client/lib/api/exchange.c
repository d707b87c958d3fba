#include "client/lib/api/exchange.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/units.h"
#include "client/lib/api/lease.h"
#include "client/lib/api/local_build.h"
#include "client/lib/check/check.h"
#include "client/lib/transport/ancestors.h"

#include <stdlib.h>

enum {
    USUAL_TIMEOUT_MS = 2 * 3600 * 1000,
    RESTART_MS = 5000,
    MOST_LOSSES = 8,
    ANSWER_MS = 30 * 1000
};

enum exchange_step {
    EXCHANGE_CONTINUE,
    EXCHANGE_DONE,
    EXCHANGE_FAILED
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
    return connection_send(exchange->connection, message, NULL, exchange->deadline, error);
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
static enum exchange_step exchange_verify(struct exchange *exchange,
                                          const Wire__Candidate *candidate, bool own,
                                          struct error *error)
{
    kc_result *result = exchange->result;
    struct check check = {exchange->connection, exchange->deadline, &result->arena, exchange->plan,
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
        exchange->connection->broken = true;
        descriptors_close(&result->outputs);
        return EXCHANGE_FAILED;
    }
    if (check.difference)
        return EXCHANGE_CONTINUE;
    take_candidate(exchange, candidate);
    return EXCHANGE_DONE;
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
    ancestors_describe(arena, &build);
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
    struct connection *connection = exchange->connection;
    enum exchange_step step = connection && connection_send(connection, &publish->base, outputs,
                                                            exchange->deadline, &error)
                                  ? EXCHANGE_CONTINUE
                                  : EXCHANGE_FAILED;
    while (step == EXCHANGE_CONTINUE) {
        Wire__Frame *frame =
            connection_receive(connection, &exchange->result->arena, exchange->deadline, &error);
        Wire__Frame__BodyCase kind = frame ? frame->body_case : WIRE__FRAME__BODY__NOT_SET;
        if (kind == WIRE__FRAME__BODY_LEASE)
            break;
        if (kind == WIRE__FRAME__BODY_CANDIDATE)
            step =
                exchange_verify(exchange, frame->candidate,
                                frame->candidate->origin == WIRE__CANDIDATE__ORIGIN__BUILT, &error);
        else if (!frame || (kind != WIRE__FRAME__BODY_WAITING &&
                            !connection_unexpected(connection, frame, &error)))
            step = EXCHANGE_FAILED;
    }
    if (step == EXCHANGE_FAILED) {
        if (connection)
            connection->broken = true;
        keep_unstored(exchange, publish, outputs, &error);
    }
    descriptors_close(outputs);
    return step != EXCHANGE_CONTINUE;
}

static enum exchange_step use_lease(struct exchange *exchange, uint32_t heartbeat_ms,
                                    struct error *error)
{
    bool ok = exchange->plan->request.kind == WIRE__KIND__KIND_GROUP
                  ? lease_begin(exchange, heartbeat_ms, error)
                  : local_build_run(exchange, heartbeat_ms, error);
    if (!ok && exchange->connection)
        exchange->connection->broken = true; /* which hands the lease on */
    return ok ? EXCHANGE_DONE : EXCHANGE_FAILED;
}

static enum exchange_step run_protocol(struct exchange *exchange, struct error *error)
{
    struct plan *plan = exchange->plan;
    Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
    acquire.request = &plan->request;
    acquire.label = plan->label;
    acquire.recache = plan->recache;
    enum exchange_step step =
        send_message(exchange, &acquire.base, error) ? EXCHANGE_CONTINUE : EXCHANGE_FAILED;
    /* The first answer waits for no build, so a daemon that is stopped shows early. */
    struct deadline deadline = exchange->deadline;
    if (deadline.at > now_ms() + ANSWER_MS)
        deadline.at = now_ms() + ANSWER_MS;
    const char *awaited = "the daemon did not answer";
    for (; step == EXCHANGE_CONTINUE; deadline = exchange->deadline) {
        Wire__Frame *frame =
            connection_receive(exchange->connection, &exchange->result->arena, deadline, error);
        if (!frame) {
            if (exchange->connection->broken && error->code == ERR_TIMEOUT)
                error_set(error, ERR_TIMEOUT, "%s timed out: %s", plan->label, awaited);
            return EXCHANGE_FAILED;
        }
        if (frame->body_case == WIRE__FRAME__BODY_CANDIDATE) {
            step = exchange_verify(exchange, frame->candidate, false, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_MISS) {
            step = ask_to_build(exchange, frame->miss, error) ? EXCHANGE_CONTINUE : EXCHANGE_FAILED;
        } else if (frame->body_case == WIRE__FRAME__BODY_LEASE) {
            step = use_lease(exchange, frame->lease->heartbeat_ms, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_WAITING) {
            awaited = arena_printf(&exchange->result->arena, "still %s", frame->waiting->text);
            if (exchange->progress)
                exchange->progress(exchange->data, frame->waiting->text);
        } else {
            connection_unexpected(exchange->connection, frame, error);
            step = EXCHANGE_FAILED;
        }
    }
    return step;
}

/* Until `retry_until`, a daemon that is not there may be on its way back. */
static struct connection *new_connection(struct exchange *exchange, int64_t retry_until,
                                         struct error *error)
{
    struct daemon_address found;
    if (!exchange->address && !client_address(exchange->client, &found, error))
        return NULL;
    for (;;) {
        struct connection *connection = connect_daemon(
            exchange->address ? exchange->address : &found, true, exchange->deadline, error);
        if (connection || error->code != ERR_DAEMON || now_ms() >= retry_until ||
            !connect_pause(exchange->deadline, error))
            return connection;
    }
}

static bool run_with_daemon(struct exchange *exchange, struct error *error)
{
    kc_result *result = exchange->result;
    int64_t retry_until = 0;
    for (int losses = 0; losses < MOST_LOSSES;) {
        struct connection *reused = client_reuse(exchange->client);
        if (!(exchange->connection =
                  reused ? reused : new_connection(exchange, retry_until, error)))
            return false;
        enum exchange_step step = run_protocol(exchange, error);
        bool lost = step == EXCHANGE_FAILED && error->code == ERR_DAEMON && !result->ran_here;
        if (exchange->connection) { /* else a lease has it */
            exchange->connection->broken |= lost;
            result->connection =
                step == EXCHANGE_DONE && result->hold ? exchange->connection : NULL;
            client_put(exchange->client, exchange->connection, result->connection);
        }
        if (!lost)
            return step == EXCHANGE_DONE;
        if (!reused || *result->key.text) {
            retry_until = now_ms() + RESTART_MS;
            losses++;
        }
    }
    return fail_within(error, "the daemon was lost %d times", MOST_LOSSES);
}

void acquire_run(struct exchange *exchange)
{
    struct error error;
    const struct plan *plan = exchange->plan;
    exchange->connection = NULL;
    bool ok = !plan->disable ? run_with_daemon(exchange, &error)
              : plan->require_hit
                  ? fail(&error, ERR_MISS, "a hit is required, but the cache is switched off")
                  : use_lease(exchange, 0, &error) == EXCHANGE_DONE;
    if (!ok)
        exchange->result->error = error;
}
