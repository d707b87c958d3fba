#include "daemon/scheduler/request.h"

#include "daemon/core/counters.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/scheduler/jobs.h"
#include "daemon/store/memo.h"
#include "daemon/store/store.h"
#include "proto/request.h"

#include <stdlib.h>

#define LIKE(state) TO(TICKET_##state)

static const struct state states[] = {
    [TICKET_LOOKING] = {"looking", LIKE(OFFERED) | LIKE(MISSED) | LIKE(WAITING) | LIKE(ENDED)},
    [TICKET_OFFERED] = {"offered", LIKE(LOOKING) | LIKE(ENDED)},
    [TICKET_MISSED] = {"missed", LIKE(LOOKING) | LIKE(ENDED)},
    [TICKET_WAITING] = {"waiting", LIKE(OFFERED) | LIKE(LEASED) | LIKE(LOOKING) | LIKE(ENDED)},
    [TICKET_LEASED] = {"leased", LIKE(WAITING) | LIKE(ENDED)},
    [TICKET_ENDED] = {"ended", 0},
};

void ticket_move(struct ticket *ticket, enum ticket_state to)
{
    ticket->state = state_machine_move(states, "request", ticket->id, ticket->state, to);
}

static void send_message(struct ticket *ticket, const ProtobufCMessage *message)
{
    loop_channel_send(session_conn(ticket->session), message, NULL);
}

bool ticket_called_back(struct ticket *ticket)
{
    if (--ticket->callbacks || ticket->state != TICKET_ENDED)
        return ticket->state != TICKET_ENDED;
    arena_free(&ticket->arena);
    free(ticket);
    return false;
}

void ticket_end(struct ticket *ticket)
{
    ticket->callbacks++;
    ticket_move(ticket, TICKET_ENDED);
    session_set_idle(ticket->session);
    ticket->session = NULL;
    ticket_drop_offer(ticket);
    if (ticket->job)
        job_leave(ticket);
    ticket_called_back(ticket);
}

void ticket_fail(struct ticket *ticket, const struct error *error)
{
    /* A lease holder may be sending just now, and its next request must not meet that. */
    (ticket->state == TICKET_LEASED ? loop_channel_refuse : loop_channel_send_error)(
        session_conn(ticket->session), error);
    ticket_end(ticket);
}

static bool is_being_built(const struct ticket *ticket)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job->producer && job->producer != ticket && digest_equal(&job->key, &ticket->key) &&
            !strcmp(job->producer->peer.scope, ticket->peer.scope))
            return true;
    return false;
}

struct miss ticket_miss(const struct ticket *ticket)
{
    const Wire__Acquire *acquire = ticket->acquire;
    return (struct miss){&ticket->peer,
                         &ticket->key,
                         acquire->request,
                         acquire->label,
                         ticket->difference,
                         .recache = acquire->recache,
                         .being_built = is_being_built(ticket),
                         .context = ticket->build ? ticket->build->context : NULL};
}

static void on_explained(void *data, const char *text)
{
    struct ticket *ticket = data;
    struct error error;
    if (!ticket_called_back(ticket))
        return;
    error_set(&error, ERR_MISS, "%s is not in the cache, and a hit is required: %s",
              ticket->acquire->label, text);
    ticket_fail(ticket, &error);
}

void ticket_explain_miss(struct ticket *ticket)
{
    struct miss miss = ticket_miss(ticket);
    ticket->callbacks++;
    why_note(&miss, on_explained, ticket);
}

static bool may_offer(const struct ticket *ticket, const struct entry *entry)
{
    for (size_t i = 0; i < ticket->rejected_count; i++)
        if (ticket->rejected[i] == entry->id)
            return false;
    return !ticket->acquire->recache &&
           access_may_use(&ticket->peer, entry->scope, ticket->acquire->request);
}

static void on_found(void *data, const struct entry_list *variants)
{
    struct ticket *ticket = data;
    if (!ticket_called_back(ticket))
        return;
    struct entry *best = NULL;
    for (size_t i = 0; i < variants->count; i++)
        if (may_offer(ticket, variants->entries[i]) &&
            (!best || variants->entries[i]->used_ms > best->used_ms))
            best = variants->entries[i];
    if (best) {
        ticket_offer(ticket, best, WIRE__CANDIDATE__ORIGIN__STORED, NULL);
    } else if (ticket->build) {
        ticket->solo |= ++ticket->joins > MOST_JOINS;
        ticket_move(ticket, TICKET_WAITING);
        job_join(ticket);
    } else {
        Wire__Miss miss = WIRE__MISS__INIT;
        miss.key = bytes_of(&ticket->key, DIGEST_SIZE);
        ticket_move(ticket, TICKET_MISSED);
        send_message(ticket, &miss.base);
    }
}

static void look(struct ticket *ticket)
{
    ticket->callbacks++;
    store_look_up(&ticket->key, on_found, ticket);
}

void ticket_retry(struct ticket *ticket)
{
    ticket_move(ticket, TICKET_LOOKING);
    look(ticket);
}

void ticket_lease(struct ticket *ticket)
{
    Wire__Lease lease = WIRE__LEASE__INIT;
    uint64_t interval = settings->lease_timeout / 4;
    lease.heartbeat_ms = interval < 1000 ? interval + 1 : 1000;
    ticket_move(ticket, TICKET_LEASED);
    send_message(ticket, &lease.base);
}

void ticket_tell(struct ticket *ticket, const char *waiting_for)
{
    Wire__Waiting waiting = WIRE__WAITING__INIT;
    waiting.text = (char *)waiting_for;
    send_message(ticket, &waiting.base);
}

bool ticket_open(struct ticket **slot, struct session *session, const Wire__Acquire *acquire,
                 struct arena *arena, struct error *error)
{
    struct ticket *ticket = *slot = malloc(sizeof *ticket);
    if (!ticket)
        return fail_memory(error);
    *ticket = (struct ticket){.id = ++counters[COUNTER_requests],
                              .session = session,
                              .peer = *session_peer(session),
                              .arena = *arena,
                              .acquire = acquire};
    *arena = (struct arena){0};
    if (request_check(acquire->request, error) &&
        (strlen(acquire->label) <= MAX_NAME_BYTES ||
         fail(error, ERR_LIMIT, "a label is over the limit of %d bytes", MAX_NAME_BYTES))) {
        ticket->key = request_key(acquire->request);
        look(ticket);
    } else {
        counters[COUNTER_refused]++;
        ticket_fail(ticket, error);
    }
    return true;
}

static bool handle_build(struct ticket *ticket, const Wire__Build *build, struct error *error)
{
    if (build->context && !context_check(build->context, ticket->acquire->request, error))
        return false;
    if (!(ticket->build = message_copy(&ticket->arena, &build->base)))
        return fail_memory(error);
    ticket->site = access_build_location(&ticket->peer, ticket->acquire->request, ticket->build);
    ticket_retry(ticket); /* a build may have ended since the miss */
    return true;
}

static bool handle_publish(struct ticket *ticket, Wire__Publish *publish, struct error *error)
{
    struct descriptors outputs;
    if (!product_check(publish->product, error) ||
        !loop_channel_take_descriptors(session_conn(ticket->session), publish->product->n_outputs,
                                       &outputs, error))
        return false;
    memo_learn(ticket->peer.user, publish->learned);
    ticket_move(ticket, TICKET_WAITING);
    job_publish(ticket->job, publish, &outputs);
    descriptors_close(&outputs);
    return true;
}

bool ticket_handle(struct ticket *ticket, Wire__Frame *frame, struct error *error)
{
    Wire__Frame__BodyCase kind = frame->body_case;
    if (ticket->state == TICKET_OFFERED)
        return ticket_handle_verdict(ticket, frame, error);
    if (ticket->state == TICKET_MISSED && kind == WIRE__FRAME__BODY_BUILD)
        return handle_build(ticket, frame->build, error);
    if (ticket->state == TICKET_LEASED && kind == WIRE__FRAME__BODY_PUBLISH)
        return handle_publish(ticket, frame->publish, error);
    if (ticket->state == TICKET_LEASED && kind == WIRE__FRAME__BODY_HEARTBEAT) {
        job_heartbeat(ticket->job, frame->heartbeat->memory);
    } else if (ticket->state == TICKET_LEASED && kind == WIRE__FRAME__BODY_ABANDON) {
        job_abandon(ticket->job, frame->abandon);
        ticket_end(ticket);
    } else {
        return fail(error, ERR_PROTOCOL, "a frame of the kind %s was not expected while %s",
                    frame_name(frame), states[ticket->state].name);
    }
    return true;
}
