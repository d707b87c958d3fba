#include "tests/library/fixture.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(groups, .timeout = 100, .init = set_up, .fini = tear_down);

static kc_result *lease(const char *key)
{
    kc_result *result = get(group(key));
    cr_assert_eq(kc_result_outcome(result), KC_LEASED, "%s", kc_result_error(result));
    return result;
}

static kc_job *waiter(const char *key)
{
    kc_job *job = start(group(key));
    await_progress(job, "the same build");
    return job;
}

static void expect_outcome(kc_result *result, kc_outcome outcome, size_t files)
{
    cr_expect_str_eq(kc_outcome_name(kc_result_outcome(result)), kc_outcome_name(outcome));
    cr_expect_eq(kc_result_count(result), files);
    kc_result_free(result);
}

Test(groups, one_produces_and_the_others_get_its_files)
{
    kc_result *held = lease("k");
    kc_job *job = waiter("k");
    kc_request *impatient = group("k");
    kc_request_set(impatient, KC_NO_WAIT, 1);
    expect_error(get(impatient), KC_E_BUSY, "another process");
    put_file("file", "text");
    kc_lease_add(held, "empty", NULL, 0);
    kc_lease_add_file(held, "named", "file");
    cr_assert_eq(kc_lease_publish(held), KC_OK);
    cr_assert_str_eq(kc_result_name(held, 1), "named");
    expect_outcome(held, KC_BUILT, 2);
    expect_outcome(kc_job_finish(job), KC_JOINED, 2);
    expect_outcome(get(group("k")), KC_HIT, 2);
}

static kc_request *pausing(const char *key)
{
    kc_request *request = group(key);
    kc_request_set(request, KC_PAUSE_AT_MISS, 1);
    return request;
}

Test(groups, a_job_pauses_for_its_fields_at_a_miss_and_not_at_a_hit)
{
    kc_request *request = pausing("k");
    kc_job *job = kc_start(client, request, TIMEOUT_MS);
    cr_assert_eq(poll(&(struct pollfd){.fd = kc_job_fd(job), .events = POLLIN}, 1, TIMEOUT_MS), 1);
    cr_assert_eq(kc_job_wait(job, 0), KC_JOB_PAUSED);
    cr_expect_eq(kc_request_describe(request, KC_AS_TEXT, "warps", "8"), KC_OK);
    cr_expect_eq(kc_request_describe(request, KC_AS_TEXT, "", "8"), KC_E_INVALID);
    cr_expect_eq(kc_request_describe(request, (kc_style)99, "warps", "9"), KC_E_INVALID);
    kc_job_resume(job, request);
    cr_assert_eq(kc_job_wait(job, -1), 1);
    kc_result *held = kc_job_finish(job);
    cr_assert_eq(kc_lease_publish(held), KC_OK);
    kc_result_free(held);

    job = start(request);
    cr_assert_eq(kc_job_wait(job, -1), 1);
    expect_outcome(kc_job_finish(job), KC_HIT, 0);

    request = group("other");
    kc_request_describe(request, KC_AS_TEXT, "warps", "4");
    kc_request_set(request, KC_REQUIRE_HIT, 1);
    expect_error(get(request), KC_E_MISS, "required: warps 4, not 8");
}

Test(groups, a_paused_job_can_be_finished_or_cancelled)
{
    expect_outcome(kc_job_finish(start(pausing("a"))), KC_LEASED, 0);
    expect_outcome(get(pausing("b")), KC_LEASED, 0);
    kc_job *job = start(pausing("c"));
    cr_assert_eq(kc_job_wait(job, -1), KC_JOB_PAUSED);
    kc_job_free(job);
    kc_result_free(lease("c"));
}

Test(groups, a_pause_does_not_count_towards_the_timeout)
{
    kc_request *request = pausing("k");
    kc_job *job = kc_start(client, request, 1500);
    kc_request_free(request);
    cr_assert_eq(kc_job_wait(job, -1), KC_JOB_PAUSED);
    usleep(1600 * 1000);
    expect_outcome(kc_job_finish(job), KC_LEASED, 0);
}

Test(groups, a_file_that_could_not_be_added_stops_the_publication)
{
    kc_result *held = lease("k");
    kc_lease_add(held, "good", "x", 1);
    cr_assert_eq(kc_lease_add(held, "../bad", "x", 1), KC_E_INVALID);
    cr_assert_eq(kc_lease_publish(held), KC_E_INVALID);
    kc_result_free(held);
    kc_result_free(lease("k"));
}

Test(groups, after_a_failure_every_waiter_gets_a_lease)
{
    kc_result *held = lease("k");
    kc_job *jobs[] = {waiter("k"), waiter("k")};
    kc_lease_fail(held);
    kc_result_free(held);
    kc_result *first = kc_job_finish(jobs[0]);
    expect_outcome(kc_job_finish(jobs[1]), KC_LEASED, 0);
    expect_outcome(first, KC_LEASED, 0);
}

Test(groups, a_holder_that_is_only_slow_keeps_its_lease)
{
    kc_result *held = lease("k");
    kc_job *job = waiter("k");
    cr_assert_eq(kc_job_wait(job, 3000), 0);
    kc_result_free(held);
    expect_outcome(kc_job_finish(job), KC_LEASED, 0);
}

Test(groups, work_under_a_lease_borrows_the_only_place)
{
    kc_result *outer = lease("outer"), *inner = lease("inner");
    cr_assert_eq(value_of(get(returning("1")), KC_BUILT), 1);
    kc_result_free(outer);
    cr_assert_eq(value_of(get(returning("2")), KC_BUILT), 2);
    kc_result_free(inner);
}

Test(groups, a_holder_that_forks_and_dies_loses_its_lease_to_its_child)
{
    int report[2];
    cr_assert_eq(pipe(report), 0);
    pid_t holder = fork();
    if (holder == 0) {
        kc_result *held = get(group("k"));
        if (kc_result_outcome(held) != KC_LEASED || fork())
            raise(SIGKILL);
        /* Well within the lease's timeout, so that it is the closed connection that counts. */
        kc_request *request = group("k");
        kc_outcome outcome = kc_result_outcome(kc_get(client, request, 1500));
        _exit(write(report[1], &outcome, sizeof outcome) < 0);
    }
    close(report[1]);
    kc_outcome outcome = KC_FAILED;
    cr_assert_gt(read(report[0], &outcome, sizeof outcome), 0);
    cr_assert_eq(outcome, KC_LEASED);
    waitpid(holder, NULL, 0);
}

Test(groups, a_holder_keeps_its_files_when_the_daemon_is_lost)
{
    kc_result *held = lease("k");
    stop_daemon();
    start_daemon();
    kc_lease_add(held, "file", "x", 1);
    cr_assert_eq(kc_lease_publish(held), KC_OK);
    cr_assert_eq(access(kc_result_path(held, 0), R_OK), 0);
    expect_outcome(held, KC_UNCACHED, 1);
}
