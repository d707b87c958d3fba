#include "client/lib/api/exchange.h"

#include "base/clock.h"
#include "base/units.h"
#include "client/lib/check/check_rows.h"

#include <stdlib.h>

enum {
    USUAL_TIMEOUT_MS = 2 * 3600 * 1000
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

bool exchange_send(struct exchange *exchange, const ProtobufCMessage *message, struct error *error)
{
    return connection_send(exchange->connection, message, NULL, exchange->deadline, error);
}

static kc_outcome outcome_of(const Wire__Candidate *candidate)
{
    if (candidate->origin == WIRE__CANDIDATE__ORIGIN__STORED)
        return KC_HIT;
    return candidate->origin == WIRE__CANDIDATE__ORIGIN__BUILT ? KC_BUILT : KC_JOINED;
}

static void take_candidate(struct exchange *exchange, const Wire__Candidate *candidate)
{
    kc_result *result = exchange->result;
    result_set(result, outcome_of(candidate), candidate->product, candidate->failure,
               candidate->uncached, result->outputs.count ? NULL : candidate->folder);
    result->hold = candidate->hold;
}

enum exchange_step exchange_verify(struct exchange *exchange, const Wire__Candidate *candidate,
                                   bool built_here, struct error *error)
{
    kc_result *result = exchange->result;
    struct check check = {.connection = exchange->connection,
                          .deadline = exchange->deadline,
                          .arena = &result->arena,
                          .plan = exchange->plan,
                          .candidate = candidate,
                          .stamps = candidate->stamps};
    result->key = hex(candidate->key.data, candidate->key.len);
    bool ok = outputs_check(candidate->product, error);
    if (ok) {
        if (built_here)
            check_skip_inputs(&check);
        else
            check_rows(&check);
        ok = check_contents(&check, &result->outputs, error);
    }
    Wire__Accept accept = WIRE__ACCEPT__INIT;
    Wire__Reject reject = WIRE__REJECT__INIT;
    accept.learned = reject.learned = bytes_of_buf(&check.learned);
    reject.difference = (char *)check.difference;
    reject.damaged = check.damaged;
    reject.variant = bytes_of(&check.variant, sizeof check.variant);
    if (ok)
        ok = exchange_send(exchange, check.difference ? &reject.base : &accept.base, error);
    buf_free(&check.learned);
    if (!ok) {
        exchange->connection->broken = true;
        descriptors_close(&result->outputs);
        return EXCHANGE_FAILED;
    }
    if (!result->difference)
        result->difference = check.difference;
    if (check.difference || candidate->preview)
        return EXCHANGE_CONTINUE;
    take_candidate(exchange, candidate);
    return EXCHANGE_DONE;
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
    struct error error = {.code = ERR_DAEMON, .message = "the cache is switched off"};
    struct connection *connection = exchange->connection;
    enum exchange_step step = EXCHANGE_FAILED;
    if (connection &&
        connection_send(connection, &publish->base, outputs, exchange->deadline, &error))
        step = EXCHANGE_CONTINUE;
    while (step == EXCHANGE_CONTINUE) {
        Wire__Frame *frame =
            connection_receive(connection, &exchange->result->arena, exchange->deadline, &error);
        Wire__Frame__BodyCase kind = frame ? frame->body_case : WIRE__FRAME__BODY__NOT_SET;
        if (kind == WIRE__FRAME__BODY_LEASE)
            break;
        if (kind == WIRE__FRAME__BODY_CANDIDATE) {
            bool built_here = frame->candidate->origin == WIRE__CANDIDATE__ORIGIN__BUILT;
            step = exchange_verify(exchange, frame->candidate, built_here, &error);
        } else if (kind != WIRE__FRAME__BODY_WAITING) {
            if (frame)
                connection_unexpected(connection, frame, &error);
            step = EXCHANGE_FAILED;
        }
    }
    if (step == EXCHANGE_FAILED) {
        if (connection)
            connection->broken = true;
        keep_unstored(exchange, publish, outputs, &error);
    }
    descriptors_close(outputs);
    return step != EXCHANGE_CONTINUE;
}
