/* Jobs, as their waiters see them. Each waiter here only records what it is told. */
#include "daemon/scheduler/job.h"

#include "daemon/core/counters.h"
#include "daemon/store/store.h"
#include "proto/request.h"
#include "tests/unit/scheduler/fixture.h"

#include <unistd.h>

enum event {
    WAITS,
    LEASED,
    BUILT,
    JOINED,
    RETRIED,
    MISSED,
    FAILED
};

struct client {
    struct job_order order;
    Wire__Build build;
    struct waiter *waiter;
    enum event last;
    enum job_retry retry;
    enum error_code code;
    bool has_entry;
    int builds, uncached, told;
};

static struct client clients[3];
static struct client *const a = &clients[0], *const b = &clients[1], *const c = &clients[2];

static void end(struct client *client, enum event event)
{
    client->waiter = NULL;
    client->last = event;
}

static void on_progress(void *data, const char *text)
{
    cr_assert(*text);
    ((struct client *)data)->told++;
}

static void on_producing(void *data)
{
    ((struct client *)data)->builds++;
}

static void on_leased(void *data)
{
    ((struct client *)data)->last = LEASED;
}

static void on_uncached(void *data, const Wire__Uncached *uncached)
{
    cr_assert_not_null(uncached);
    ((struct client *)data)->uncached++;
}

static void on_result(void *data, struct entry *entry, Wire__Candidate__Origin origin,
                      const Wire__Publish *report)
{
    cr_assert(entry || report->failure);
    ((struct client *)data)->has_entry = entry;
    end(data, origin == WIRE__CANDIDATE__ORIGIN__BUILT ? BUILT : JOINED);
}

static void on_retry(void *data, enum job_retry retry)
{
    ((struct client *)data)->retry = retry;
    end(data, RETRIED);
}

static void on_missed(void *data)
{
    end(data, MISSED);
}

static void on_failed(void *data, const struct error *error)
{
    ((struct client *)data)->code = error->code;
    end(data, FAILED);
}

static void prepare(struct client *client, char *name)
{
    wire__build__init(&client->build);
    Wire__Acquire *acquire = group_acquire(name);
    client->order = (struct job_order){.peer = some_peer(),
                                       .key = request_key(acquire->request),
                                       .acquire = acquire,
                                       .build = &client->build,
                                       .location = BUILD_IN_CLIENT};
}

static void join(struct client *client)
{
    static const struct waiter_handlers handlers = {.progress = on_progress,
                                                    .producing = on_producing,
                                                    .leased = on_leased,
                                                    .uncached = on_uncached,
                                                    .result = on_result,
                                                    .retry = on_retry,
                                                    .missed = on_missed,
                                                    .failed = on_failed};
    job_join(&client->order, &handlers, client, &client->waiter);
    turn_loop();
}

/* `a` holds the lease on the key that `b` and `c` are prepared to ask for. */
static void set_up(void)
{
    scheduler_set_up();
    for (size_t i = 0; i < 3; i++)
        prepare(&clients[i], "kernel");
    join(a);
    cr_assert_eq(a->last, LEASED);
}

static void tear_down(void)
{
    for (size_t i = 0; i < 3; i++)
        if (clients[i].waiter)
            job_leave(clients[i].waiter);
    scheduler_tear_down();
}

TestSuite(job, .timeout = 30, .init = set_up, .fini = tear_down);

static void publish(struct client *holder, Wire__Failure *failure, char *uncached_reason)
{
    struct descriptors outputs;
    Wire__Publish *report = one_output(&outputs);
    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.reason = uncached_reason;
    report->uncached = uncached_reason ? &uncached : NULL;
    report->failure = failure;
    holder->last = WAITS;
    job_publish(holder->waiter, report, &outputs);
    descriptors_close(&outputs);
}

static size_t job_count(void)
{
    size_t count;
    jobs_summarize(&scratch, &count);
    return count;
}

static void on_found(void *data, const struct entry_list *variants)
{
    *(int *)data = (int)variants->count;
}

static bool store_has(const struct digest *key)
{
    static int count; /* static, so that clang-tidy sees that a turn of the loop may change it */
    count = -1;
    store_look_up(key, on_found, &count);
    TURN_UNTIL(count >= 0);
    return count > 0;
}

Test(job, waiters_with_one_key_share_one_build)
{
    join(b);
    cr_assert_eq(job_count(), 1);
    publish(a, NULL, NULL);
    TURN_UNTIL(!job_count());
    cr_assert(a->last == BUILT && a->has_entry);
    cr_assert(b->last == JOINED && b->has_entry);
    cr_assert_eq(counters[COUNTER_builds], 1);
}

Test(job, waiters_keep_hearing_from_it_but_the_holder_of_its_lease_does_not)
{
    join(b);
    a->told = b->told = 0;
    TURN_UNTIL((jobs_tick(), b->told));
    cr_assert_eq(a->told, 0);
}

Test(job, a_lease_passes_on_when_its_holder_leaves)
{
    join(b);
    job_leave(a->waiter);
    a->waiter = NULL;
    turn_loop();
    cr_assert_eq(b->last, LEASED);
}

Test(job, a_lease_passes_on_when_its_holder_is_silent)
{
    join(b);
    jobs_tick();
    cr_assert_eq(a->last, LEASED);
    change_setting("lease-timeout", "1ms");
    usleep(5000);
    jobs_tick();
    turn_loop();
    cr_assert(a->last == FAILED && a->code == ERR_DAEMON);
    cr_assert_eq(b->last, LEASED);
}

Test(job, a_job_without_waiters_is_cancelled_unless_it_is_being_stored)
{
    prepare(b, "other");
    join(b);
    job_leave(b->waiter);
    b->waiter = NULL;
    cr_assert_eq(job_count(), 1);

    publish(a, NULL, NULL);
    job_leave(a->waiter);
    a->waiter = NULL;
    cr_assert_eq(job_count(), 1);
    TURN_UNTIL(!job_count());
    cr_assert_eq(a->last, WAITS);
}

Test(job, an_uncached_result_is_for_its_producer_alone)
{
    join(b);
    publish(a, NULL, "time_macro");
    TURN_UNTIL(!job_count());
    cr_assert(a->last == BUILT && a->uncached == 1);
    cr_assert(b->last == RETRIED && b->retry == RETRY_EXCLUSIVE);
}

Test(job, after_an_input_changed_the_other_waiters_may_still_share)
{
    join(b);
    publish(a, NULL, "input_changed");
    TURN_UNTIL(!job_count());
    cr_assert(b->last == RETRIED && b->retry == RETRY_UNCHANGED);
}

Test(job, a_killed_build_runs_once_more)
{
    Wire__Failure failure = WIRE__FAILURE__INIT;
    failure.killed = true;
    publish(a, &failure, NULL);
    turn_loop();
    cr_assert(a->last == LEASED && a->builds == 2);
    publish(a, &failure, NULL);
    cr_assert(a->last == BUILT && !a->has_entry);
}

Test(job, a_failed_lease_lets_the_others_build_side_by_side)
{
    Wire__Abandon abandon = WIRE__ABANDON__INIT;
    abandon.failed = true;
    join(b);
    job_abandon(a->waiter, &abandon);
    a->waiter = NULL;
    cr_assert(b->last == RETRIED && b->retry == RETRY_EXCLUSIVE);
    cr_assert_eq(job_count(), 0);
}

Test(job, exclusive_orders_and_other_variants_get_their_own_jobs)
{
    job_leave(a->waiter);
    a->order.variant = bytes_of("x", 1);
    b->order.variant = bytes_of("y", 1);
    c->order.sharing = JOB_EXCLUSIVE;
    for (size_t i = 0; i < 3; i++)
        join(&clients[i]);
    cr_assert_eq(job_count(), 3);
}

Test(job, orders_that_may_not_wait_or_build_end_at_once)
{
    b->build.no_wait = true;
    c->build.never = true;
    join(b);
    join(c);
    cr_assert(b->last == FAILED && b->code == ERR_BUSY);
    cr_assert_eq(c->last, MISSED);
    cr_assert_eq(job_count(), 1);
}

static const uint32_t holder[] = {100, 1}, child[] = {101, 100, 1}, stranger[] = {102, 1};

static struct origin process(const uint32_t *lineage, uint32_t thread)
{
    return (struct origin){.user = 1,
                           .lineage = lineage,
                           .lineage_count = lineage == child ? 3 : 2,
                           .thread = thread,
                           .blocking = true};
}

static void lease_again_to(struct origin origin)
{
    job_leave(a->waiter);
    a->order.origin = origin;
    join(a);
}

Test(job, a_child_of_the_holder_borrows_its_place_and_a_stranger_waits)
{
    lease_again_to(process(holder, 100));
    prepare(b, "second");
    prepare(c, "third");
    b->order.origin = process(stranger, 102);
    c->order.origin = process(child, 101);
    join(b);
    join(c);
    cr_assert_eq(b->last, WAITS);
    cr_assert_eq(c->last, LEASED);
}

Test(job, the_holders_thread_is_refused_its_own_key_and_another_thread_joins)
{
    lease_again_to(process(holder, 100));
    b->order.origin = process(holder, 100);
    c->order.origin = process(holder, 7);
    join(b);
    join(c);
    TURN_UNTIL((jobs_tick(), b->last == FAILED));
    cr_assert_eq(b->code, ERR_INVALID);
    cr_assert_eq(c->last, WAITS);
}

Test(job, a_queued_job_has_a_deadline)
{
    prepare(b, "second");
    join(b);
    change_setting("queue-timeout", "1ms");
    TURN_UNTIL((jobs_tick(), b->last == FAILED));
    cr_assert(b->code == ERR_TIMEOUT && a->last == LEASED);
}

Test(job, waiters_go_on_without_a_copy_that_is_overdue)
{
    join(b);
    publish(a, NULL, NULL);
    change_setting("stall-timeout", "1ms");
    usleep(5000); /* the copy's callback needs a turn of the loop */
    jobs_tick();
    cr_assert(a->last == FAILED && a->code == ERR_TIMEOUT);
    cr_assert(b->last == RETRIED && b->retry == RETRY_EXCLUSIVE);
    cr_assert_eq(job_count(), 0);
    TURN_UNTIL(store_has(&a->order.key));
}

Test(job, a_full_queue_refuses_a_new_job)
{
    change_setting("max-queue", "1");
    prepare(b, "second");
    prepare(c, "third");
    join(b);
    join(c);
    cr_assert_eq(b->last, WAITS);
    cr_assert(c->last == FAILED && c->code == ERR_LIMIT);
}

Test(job, cancelling_fails_every_waiter)
{
    size_t count;
    join(b);
    const struct job_summary *job = jobs_summarize(&scratch, &count);
    cr_assert_str_eq(job->state, "running");
    cr_assert_str_eq(job->location, "client");
    cr_assert(job->waiter_count == 2 && job->waiters[0].producer && !job->waiters[1].producer);
    job_cancel(job->id, &(struct error){.code = ERR_CANCELLED});
    cr_assert(a->code == ERR_CANCELLED && b->code == ERR_CANCELLED);
    cr_assert_eq(job_count(), 0);
}
