/* A request, as its client sees it through a socket pair. The test stands in for the session. */
#include "daemon/scheduler/request.h"

#include "daemon/core/counters.h"
#include "daemon/scheduler/job.h"
#include "daemon/store/holds.h"
#include "tests/unit/scheduler/fixture.h"

#include <sys/socket.h>

static struct channel client;
static struct reply_to reply_to;
static struct request *request;
static bool refused, closed;
static struct error error;
static uint64_t kept_hold;

static void on_ended(void *data)
{
    (void)data;
    cr_assert_not_null(request, "it ended twice");
    request = NULL;
}

static void keep_hold(void *data, uint64_t id)
{
    (void)data;
    kept_hold = id;
    holds_release(id, true);
}

static void on_frame(void *data, Wire__Frame *frame, struct arena *arena)
{
    (void)data, (void)arena;
    refused = !request_handle(request, frame, &error);
}

static void on_closed(void *data)
{
    (void)data;
    closed = true;
    if (request) /* as the session does */
        request_close(request);
    request = NULL;
}

static void set_up(void)
{
    static const struct loop_channel_handlers handlers = {.frame = on_frame, .closed = on_closed};
    int ends[2];
    scheduler_set_up();
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    client.fd = ends[0];
    reply_to = (struct reply_to){.channel = loop_channel_open(ends[1], &handlers, NULL),
                                 .ended = on_ended,
                                 .keep_hold = keep_hold};
}

static void tear_down(void)
{
    if (request)
        request_close(request);
    if (!closed)
        loop_channel_close(reply_to.channel);
    channel_close(&client);
    scheduler_tear_down();
}

TestSuite(request, .timeout = 30, .init = set_up, .fini = tear_down);

static void acquire(const Wire__Acquire *message)
{
    struct peer peer = some_peer();
    struct arena arena = {0};
    cr_assert(request_open(&request, &reply_to, &peer, message, &arena, &error));
}

static void send_frame(const ProtobufCMessage *body, const struct descriptors *descriptors)
{
    cr_assert(channel_queue(&client, body, descriptors, &error));
    cr_assert(channel_flush(&client, &error));
    turn_loop();
}

/* The next frame that is more than news of progress, or NULL. */
static Wire__Frame *poll_frame(void)
{
    Wire__Frame *frame;
    channel_fill(&client, &error);
    do {
        cr_assert(frame_take(&client.in, &scratch, &frame, &error));
    } while (frame && frame->body_case == WIRE__FRAME__BODY_WAITING);
    return frame;
}

static Wire__Frame *expect(const char *kind)
{
    Wire__Frame *frame;
    TURN_UNTIL((frame = poll_frame()));
    cr_assert_str_eq(frame_name(frame), kind);
    return frame;
}

static void take_lease(void)
{
    acquire(group_acquire("kernel"));
    expect("miss");
    send_frame(&((Wire__Build)WIRE__BUILD__INIT).base, NULL);
    expect("lease");
}

static const Wire__Candidate *build(void)
{
    struct descriptors outputs;
    take_lease();
    send_frame(&one_output(&outputs)->base, &outputs);
    descriptors_close(&outputs);
    return expect("candidate")->candidate;
}

static void accept_candidate(void)
{
    send_frame(&((Wire__Accept)WIRE__ACCEPT__INIT).base, NULL);
    cr_assert_null(request);
}

Test(request, what_was_built_is_offered_to_the_next_request)
{
    const Wire__Candidate *built = build();
    cr_assert_eq(built->origin, WIRE__CANDIDATE__ORIGIN__BUILT);
    accept_candidate();
    cr_assert_eq(kept_hold, built->hold);
    cr_assert_eq(counters[COUNTER_hits], 0);

    acquire(group_acquire("kernel"));
    const Wire__Candidate *stored = expect("candidate")->candidate;
    cr_assert(stored->origin == WIRE__CANDIDATE__ORIGIN__STORED && stored->hold == built->hold);
    accept_candidate();
    cr_assert_eq(counters[COUNTER_hits], 1);
}

Test(request, a_rejected_entry_is_not_offered_again)
{
    build();
    accept_candidate();
    acquire(group_acquire("kernel"));
    expect("candidate");
    send_frame(&((Wire__Reject)WIRE__REJECT__INIT).base, NULL);
    expect("miss");
}

Test(request, rejecting_its_own_build_ends_it)
{
    build();
    send_frame(&((Wire__Reject)WIRE__REJECT__INIT).base, NULL);
    cr_assert_eq(expect("error")->error->code, ERR_SYSTEM);
    cr_assert_null(request);
}

Test(request, fetch_hands_over_the_files_and_keeps_the_offer_open)
{
    build();
    send_frame(&((Wire__Fetch)WIRE__FETCH__INIT).base, NULL);
    cr_assert_eq(expect("files")->files->count, 1);
    cr_assert_eq(client.received.count, 1);
    accept_candidate();
}

Test(request, closed_while_it_opens_files_it_sends_nothing_and_drops_its_hold)
{
    uint64_t id = build()->hold;
    Wire__Frame fetch = WIRE__FRAME__INIT;
    fetch.body_case = WIRE__FRAME__BODY_FETCH;
    cr_assert(request_handle(request, &fetch, &error));
    cr_assert_not(request_handle(request, &fetch, &error));
    request_close(request);
    cr_assert_null(request);
    TURN_UNTIL(!holds_contain(id));
    cr_assert_null(poll_frame());
}

Test(request, closed_during_its_look_up_it_does_not_answer_the_next)
{
    acquire(group_acquire("first"));
    request_close(request);
    cr_assert_null(request);
    acquire(group_acquire("second"));
    expect("miss");
    cr_assert_null(poll_frame());
    cr_assert_not_null(request);
}

Test(request, closing_gives_up_the_lease)
{
    take_lease();
    cr_assert_eq(jobs_load().running, 1);
    request_close(request);
    cr_assert_eq(jobs_load().running, 0);
    cr_assert_eq(counters[COUNTER_cancelled], 1);
}

Test(request, a_holder_that_loses_its_lease_loses_its_connection)
{
    take_lease();
    change_setting("lease-timeout", "1ms");
    TURN_UNTIL((jobs_tick(), closed));
    cr_assert_eq(expect("error")->error->code, ERR_DAEMON);
}

Test(request, a_client_that_does_not_answer_a_miss_is_dropped)
{
    acquire(group_acquire("kernel"));
    expect("miss");
    requests_tick();
    turn_loop();
    cr_assert_not(closed);
    change_setting("stall-timeout", "1ms");
    TURN_UNTIL((requests_tick(), closed));
}

Test(request, a_client_that_does_not_answer_a_candidate_is_dropped)
{
    build();
    change_setting("stall-timeout", "1ms");
    TURN_UNTIL((requests_tick(), closed));
}

Test(request, a_required_hit_fails_with_its_cause)
{
    Wire__Build never = WIRE__BUILD__INIT;
    never.never = true;
    acquire(group_acquire("kernel"));
    expect("miss");
    send_frame(&never.base, NULL);
    cr_assert_eq(expect("error")->error->code, ERR_MISS);
    cr_assert_eq(counters[COUNTER_builds], 0);
}

Test(request, a_frame_out_of_turn_is_refused)
{
    acquire(group_acquire("kernel"));
    expect("miss");
    send_frame(&((Wire__Accept)WIRE__ACCEPT__INIT).base, NULL);
    cr_assert(refused);
    cr_assert_eq(error.code, ERR_PROTOCOL);
}

Test(request, a_malformed_request_gets_an_error_and_keeps_the_connection)
{
    acquire(&(Wire__Acquire)WIRE__ACQUIRE__INIT);
    cr_assert_eq(expect("error")->error->code, ERR_PROTOCOL);
    cr_assert(!request && !closed);
}
