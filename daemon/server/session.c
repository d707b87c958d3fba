#include "daemon/server/session.h"

#include "daemon/admin/call.h"
#include "daemon/admin/hooks.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/history/why.h"
#include "daemon/scheduler/inherited_limits.h"
#include "daemon/scheduler/request.h"
#include "daemon/server/listener.h"
#include "daemon/store/holds.h"
#include "daemon/store/memo.h"
#include "daemon/store/receiver.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <utlist.h>

enum {
    MOST_HOLDS = 1 << 20,
    KEPT_DESCRIPTORS = 2 * MAX_OUTPUTS
};

/*  GREETING ──▶ IDLE ◀──▶ REQUESTING
 *                 ▲
 *                 └─────▶ CALLING          and from each to closed */
enum session_state {
    GREETING,
    IDLE,
    REQUESTING,
    CALLING
};

static const struct state states[] = {
    [GREETING] = {"greeting", TO(IDLE)},
    [IDLE] = {"idle", TO(REQUESTING) | TO(CALLING)},
    [REQUESTING] = {"requesting", TO(IDLE)},
    [CALLING] = {"calling", TO(IDLE)},
};

struct session {
    uint64_t id;
    enum session_state state;
    struct reply_to reply_to;
    struct peer peer;
    struct request *request; /* while REQUESTING */
    bool wants_build;        /* that request has sent Build */
    struct admin_call *call; /* while CALLING */
    struct buf holds;        /* of uint64_t */
    struct session *prev, *next;
};

static struct session *sessions;
static size_t count;

static void move(struct session *session, enum session_state to)
{
    session->state = state_machine_move(states, "session", session->id, session->state, to);
}

size_t session_count(void)
{
    return count;
}

static void on_ended(void *data)
{
    struct session *session = data;
    session->request = NULL;
    session->wants_build = false;
    session->call = NULL;
    move(session, IDLE);
}

static void keep_hold(void *data, uint64_t id)
{
    struct session *session = data;
    size_t size = session->holds.size;
    if (size < MOST_HOLDS * sizeof id)
        buf_add(&session->holds, &id, sizeof id);
    if (size == session->holds.size) /* not kept: the entry has only its grace period */
        holds_release(id, true);
}

static void release_hold(struct session *session, uint64_t id)
{
    uint64_t *ids = (uint64_t *)session->holds.data;
    size_t held = session->holds.size / sizeof id;
    for (size_t i = held; i-- > 0;) {
        if (ids[i] == id) {
            ids[i] = ids[held - 1];
            session->holds.size -= sizeof id;
            holds_release(id, true);
            return;
        }
    }
}

static bool greet(struct session *session, const Wire__Frame *frame, struct arena *arena,
                  struct error *error)
{
    if (frame->body_case != WIRE__FRAME__BODY_HELLO)
        return fail(error, ERR_PROTOCOL, "the first frame must be hello, not %s",
                    frame_name(frame));
    if (!hello_check(frame->hello, error))
        return false;
    struct strings features = strings_split(arena, "modules commands groups keepalive", ' ');
    call_list_methods(arena, &features);
    Wire__Hello hello = hello_message();
    hello.features = features.items;
    hello.n_features = features.count;
    move(session, IDLE);
    loop_channel_send(session->reply_to.channel, &hello.base, NULL);
    return true;
}

/* A daemon on demand stops for a caller that would start one with wider limits, unless that would
 * end another client's work. Clients that only look up ask the next daemon again. */
static bool should_give_way(const struct session *session, const Wire__Build *build)
{
    if (!build->may_replace_daemon || !listener_is_private())
        return false;
    struct limits_comparison limits = inherited_limits_compare(session->peer.pid);
    if (!limits.caller_is_better || transfers_are_running())
        return false;
    for (const struct session *other = sessions; other; other = other->next) {
        /* Without its hold an entry has its grace period, which beats storing nothing large. */
        bool holds = other->holds.size && !limits.larger_files;
        if (other->wants_build || other->call || holds)
            return false;
    }
    return true;
}

static bool handle_build(struct session *session, Wire__Frame *frame, struct error *error)
{
    if (should_give_way(session, frame->build)) {
        admin_hooks.stop_daemon("a caller with wider limits starts another daemon");
        return true;
    }
    session->wants_build = true;
    return request_handle(session->request, frame, error);
}

static bool dispatch(struct session *session, Wire__Frame *frame, struct arena *arena,
                     struct error *error)
{
    if (session->state == GREETING)
        return greet(session, frame, arena, error);
    if (frame->body_case == WIRE__FRAME__BODY_RELEASE) {
        release_hold(session, frame->release->hold);
    } else if (frame->body_case == WIRE__FRAME__BODY_BYPASS) {
        count_uncached(frame->bypass->uncached);
        if (frame->bypass->uncached)
            why_note_uncached(
                &(struct miss){.peer = &session->peer, .uncached = frame->bypass->uncached});
    } else if (frame->body_case == WIRE__FRAME__BODY_STAMP_QUERY) {
        Wire__StampReply reply = memo_answer(session->peer.user, frame->stamp_query, arena);
        loop_channel_send(session->reply_to.channel, &reply.base, NULL);
    } else if (session->state == REQUESTING && frame->body_case == WIRE__FRAME__BODY_BUILD) {
        return handle_build(session, frame, error);
    } else if (session->state == REQUESTING) {
        return request_handle(session->request, frame, error);
    } else if (session->state == IDLE && frame->body_case == WIRE__FRAME__BODY_ACQUIRE) {
        move(session, REQUESTING);
        return request_open(&session->request, &session->reply_to, &session->peer, frame->acquire,
                            arena, error);
    } else if (session->state == IDLE && frame->body_case == WIRE__FRAME__BODY_CALL) {
        move(session, CALLING);
        return call_open(&session->call, &session->reply_to, &session->peer, frame->call, arena,
                         error);
    } else {
        return fail(error, ERR_PROTOCOL, "a frame of the kind %s was not expected",
                    frame_name(frame));
    }
    return true;
}

static void on_frame(void *data, Wire__Frame *frame, struct arena *arena)
{
    struct session *session = data;
    struct error error;
    if (dispatch(session, frame, arena, &error))
        return;
    log_warning("dropping pid %d of %s: %s", session->peer.pid, session->peer.scope, error.message);
    counters[COUNTER_refused]++;
    loop_channel_refuse(session->reply_to.channel, &error);
}

static void on_closed(void *data)
{
    struct session *session = data;
    if (session->request)
        request_close(session->request);
    if (session->call)
        call_orphan(session->call);
    const uint64_t *ids = (const uint64_t *)session->holds.data;
    for (size_t i = 0; i < session->holds.size / sizeof *ids; i++)
        holds_release(ids[i], true);
    assert(!session->request);
    buf_free(&session->holds);
    DL_DELETE(sessions, session);
    count--;
    free(session);
}

/* Only Publish comes with descriptors. */
static bool expects_descriptors(void *data)
{
    const struct session *session = data;
    return session->wants_build;
}

static int start_receiver(void *data, int socket, struct error *error)
{
    const struct session *session = data;
    return receiver_start(socket, session->peer.user, error);
}

void session_turn_away(int socket, const struct error *why)
{
    struct channel channel = {.fd = socket};
    Wire__Error message = error_message(why);
    struct error ignored;
    if (channel_queue(&channel, &message.base, NULL, &ignored))
        channel_flush(&channel, &ignored);
    channel_close(&channel);
    counters[COUNTER_refused]++;
}

static bool has_room_for(const struct peer *peer, struct error *error)
{
    /* Some descriptors are kept back, so that the open sessions can still be served. */
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t most = files.rlim_cur -
                    (files.rlim_cur > 2 * KEPT_DESCRIPTORS ? KEPT_DESCRIPTORS : files.rlim_cur / 2);
    if (count >= most)
        return fail(error, ERR_LIMIT,
                    "the daemon has %zu connections, and too many open files "
                    "to take more",
                    count);
    if (count >= or_unlimited(settings->max_connections))
        return fail(error, ERR_LIMIT, "the daemon has %zu connections, which is max-connections",
                    count);
    uint64_t own = 0, allowed = or_unlimited(settings->max_connections_per_user);
    for (const struct session *other = sessions; other && count >= allowed; other = other->next)
        own += other->peer.user == peer->user;
    if (own >= allowed)
        return fail(error, ERR_LIMIT,
                    "this user has %" PRIu64 " connections, which is max-connections-per-user",
                    own);
    return true;
}

static struct session *admit(int socket, const char *tenant, struct error *error)
{
    struct peer peer = {0};
    if (!access_identify(socket, tenant, &peer, error))
        return NULL;
    if (!has_room_for(&peer, error))
        return NULL;
    struct session *session = calloc(1, sizeof *session);
    if (session)
        session->peer = peer;
    else
        *error = out_of_memory;
    return session;
}

void session_open(int socket, const char *tenant)
{
    static const struct loop_channel_handlers handlers = {.frame = on_frame,
                                                          .closed = on_closed,
                                                          .expects_descriptors =
                                                              expects_descriptors,
                                                          .start_receiver = start_receiver};
    struct error error;
    struct session *session = admit(socket, tenant, &error);
    if (!session) {
        log_debug("refusing a connection: %s", error.message);
        session_turn_away(socket, &error);
        return;
    }
    struct loop_channel *channel = loop_channel_open(socket, &handlers, session);
    if (!channel) {
        free(session);
        return;
    }
    session->reply_to = (struct reply_to){
        .channel = channel, .ended = on_ended, .keep_hold = keep_hold, .data = session};
    session->id = ++counters[COUNTER_connections];
    DL_APPEND(sessions, session);
    count++;
}

void session_close_all(void)
{
    for (struct session *session = sessions; session; session = session->next)
        loop_channel_close(session->reply_to.channel);
}

void session_tick(void)
{
    for (struct session *session = sessions; session; session = session->next) {
        if (loop_channel_stalled_for(session->reply_to.channel) >
            (int64_t)settings->stall_timeout) {
            log_warning("dropping pid %d of %s: it stalled", session->peer.pid,
                        session->peer.scope);
            loop_channel_close(session->reply_to.channel);
        }
    }
}
