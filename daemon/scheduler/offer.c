/* A ticket's candidate: offering it, handing over its files, and the client's verdict. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/scheduler/request.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/holds.h"
#include "daemon/store/memo.h"
#include "daemon/store/store.h"

#include <stdlib.h>
#include <uv.h>

void ticket_offer(struct ticket *ticket, struct entry *entry, Wire__Candidate__Origin origin,
                  const Wire__Publish *report)
{
    if (entry && !holds_take(entry->id)) {
        ticket_fail(ticket, &out_of_memory);
        return;
    }
    ticket_move(ticket, TICKET_OFFERED);
    ticket->offered = entry_ref(entry);
    ticket->origin = origin;

    struct arena arena = {0};
    struct path folder;
    Wire__Candidate candidate = WIRE__CANDIDATE__INIT;
    candidate.origin = origin;
    candidate.key = bytes_of(&ticket->key, DIGEST_SIZE);
    if (report) {
        candidate.product = report->product;
        candidate.failure = report->failure;
        candidate.uncached = report->uncached;
    }
    if (entry) {
        folder = cache_dir_entry_path(entry->scope, entry->id);
        candidate.hold = entry->id;
        candidate.product = entry->wire->product;
        candidate.stamps = memo_stamps(ticket->peer.user, entry, &arena);
        candidate.folder = folder.text;
    }
    loop_channel_send(session_conn(ticket->session), &candidate.base, NULL);
    arena_free(&arena);
}

void ticket_drop_offer(struct ticket *ticket)
{
    if (ticket->offered)
        holds_release(ticket->offered->id, false);
    entry_unref(ticket->offered);
    ticket->offered = NULL;
}

static void accept_offer(struct ticket *ticket, const Wire__Accept *accept)
{
    struct entry *entry = ticket->offered;
    memo_learn(ticket->peer.user, accept->learned);
    if (entry && ticket->origin != WIRE__CANDIDATE__ORIGIN__BUILT) {
        counters[ticket->origin == WIRE__CANDIDATE__ORIGIN__STORED ? COUNTER_hits
                                                                   : COUNTER_joined]++;
        counters[COUNTER_saved_ms] += entry->wire->product->cost_ms;
        holds_count_hit(entry->id);
    }
    if (entry) {
        entry->used_ms = wall_ms();
        session_keep_hold(ticket->session, entry->id);
        entry_unref(entry);
        ticket->offered = NULL;
    }
    ticket_end(ticket);
}

static void reject_offer(struct ticket *ticket, const Wire__Reject *reject)
{
    struct arena *arena = &ticket->arena;
    memo_learn(ticket->peer.user, reject->learned);
    if (!ticket->difference)
        ticket->difference = arena_strndup(arena, reject->difference, MAX_NAME_BYTES);
    if (ticket->offered)
        ARENA_PUSH(arena, ticket->rejected, ticket->rejected_count, ticket->offered->id);
    if (ticket->offered && reject->damaged)
        store_verify_entry(ticket->offered);
    ticket_drop_offer(ticket);
    if (ticket->origin == WIRE__CANDIDATE__ORIGIN__JOINED && reject->variant.len <= DIGEST_SIZE)
        ticket->variant = bytes_of(arena_copy(arena, reject->variant.data, reject->variant.len),
                                   reject->variant.len);

    struct error error;
    if (arena->failed) {
        error = out_of_memory;
        ticket_fail(ticket, &error);
    } else if (ticket->origin == WIRE__CANDIDATE__ORIGIN__BUILT &&
               ticket->site == BUILD_IN_CLIENT) {
        error_set(&error, ERR_SYSTEM, "the result was lost: %s", reject->difference);
        ticket_fail(ticket, &error);
    } else {
        if (ticket->origin == WIRE__CANDIDATE__ORIGIN__BUILT) /* we do not see what it sees */
            ticket->site = BUILD_IN_CLIENT;
        ticket_retry(ticket);
    }
}

struct fetch {
    uv_work_t work;
    struct ticket *ticket;
    struct entry *entry;
    struct descriptors outputs;
};

static void open_outputs(uv_work_t *work)
{
    struct fetch *fetch = container_of(work, struct fetch, work);
    struct error ignored; /* the client rejects the entry as damaged */
    entry_folder_open(fetch->entry, &fetch->outputs, &ignored);
}

static void send_outputs(uv_work_t *work, int status)
{
    (void)status;
    struct fetch *fetch = container_of(work, struct fetch, work);
    Wire__Files files = WIRE__FILES__INIT;
    files.count = fetch->outputs.count;
    if (ticket_called_back(fetch->ticket))
        loop_channel_send(session_conn(fetch->ticket->session), &files.base, &fetch->outputs);
    descriptors_close(&fetch->outputs);
    entry_unref(fetch->entry);
    free(fetch);
}

bool ticket_handle_verdict(struct ticket *ticket, const Wire__Frame *frame, struct error *error)
{
    if (ticket->callbacks)
        return fail(error, ERR_PROTOCOL, "a frame came before the files that were asked for");
    if (frame->body_case == WIRE__FRAME__BODY_ACCEPT) {
        accept_offer(ticket, frame->accept);
    } else if (frame->body_case == WIRE__FRAME__BODY_REJECT) {
        reject_offer(ticket, frame->reject);
    } else if (frame->body_case == WIRE__FRAME__BODY_FETCH && ticket->offered) {
        struct fetch *fetch = malloc(sizeof *fetch);
        if (!fetch)
            return fail_memory(error);
        *fetch = (struct fetch){.ticket = ticket, .entry = entry_ref(ticket->offered)};
        ticket->callbacks++;
        uv_queue_work(uv_default_loop(), &fetch->work, open_outputs, send_outputs);
    } else {
        return fail(error, ERR_PROTOCOL, "a candidate was answered with %s", frame_name(frame));
    }
    return true;
}
