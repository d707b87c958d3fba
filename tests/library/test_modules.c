#include "tests/library/fixture.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

TestSuite(modules, .timeout = 100, .init = set_up, .fini = tear_down);

Test(modules, sources_from_memory_and_from_files_with_headers_and_libraries)
{
    static const char header[] = "#define BASE 40\n";
    static const char source[] =
        "#include \"deep/base.h\"\n#include <math.h>\nint one(void);\n"
        "int value(void) { volatile double x = ONE; return BASE + cbrt(x) + one(); }";
    put_file("one.cpp", "#include <deep/base.h>\nextern \"C\" int one() { return BASE / 40; }");
    kc_request *request = kc_request_module(NULL);
    kc_request_add_header(request, "deep/base.h", header, strlen(header));
    kc_request_add_source(request, "main.c", source, strlen(source));
    kc_request_add(request, KC_SOURCE_FILE, "one.cpp");
    kc_request_add(request, KC_LIBRARY, "libm.so.6");
    kc_request_add(request, KC_FLAG, "-DONE=1");
    kc_request_add(request, KC_SUFFIX, ".abi3.so");
    cr_assert_eq(value_of(kc_get(client, request, TIMEOUT_MS), KC_BUILT), 42);
    kc_result *result = get(request);
    cr_assert_str_eq(kc_result_name(result, 0), "main.abi3.so");
    cr_assert_null(kc_result_path(result, 1));
    cr_assert_eq(strlen(kc_result_key(result)), 64);
    cr_assert_eq(value_of(result, KC_HIT), 42);
}

Test(modules, errors_gather_in_the_result)
{
    kc_result *result = get(returning("nothing"));
    cr_assert(strstr(kc_result_diagnostics(result, NULL), "a.c:1:26: error"));
    cr_assert_null(kc_result_load(result, RTLD_NOW));
    expect_error(result, KC_E_COMPILE, "exited with status 1");

    kc_request *request = returning("1");
    cr_assert_eq(kc_request_add_header(request, "../up.h", "", 0), KC_E_INVALID);
    expect_error(get(request), KC_E_INVALID, "../up.h");
    expect_error(get(kc_request_module("empty")), KC_E_INVALID, "needs a source");
    expect_error(get(NULL), KC_E_MEMORY, "out of memory");
    expect_error(kc_job_finish(start(NULL)), KC_E_MEMORY, "out of memory");

    result = get(returning("({ int unresolved(void); unresolved(); })"));
    cr_assert_null(kc_result_load(result, RTLD_NOW));
    expect_error(result, KC_E_LOAD, "unresolved");
}

Test(modules, many_jobs_are_polled_from_one_thread)
{
    enum {
        JOBS = 6
    };
    kc_job *jobs[JOBS];
    struct pollfd fds[JOBS];
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = start(returning((char[]){(char)('0' + i), 0}));
        fds[i] = (struct pollfd){kc_job_fd(jobs[i]), POLLIN};
    }
    for (int left = JOBS; left;) {
        cr_assert_gt(poll(fds, JOBS, TIMEOUT_MS), 0);
        for (int i = 0; i < JOBS; i++) {
            if (fds[i].revents) {
                cr_assert_eq(kc_job_wait(jobs[i], 0), 1);
                cr_assert_eq(value_of(kc_job_finish(jobs[i]), KC_BUILT), i);
                fds[i].fd = -1;
                left--;
            }
        }
    }
}

Test(modules, a_deadline_or_a_cancel_frees_the_worker)
{
    put_file("endless", "#!/bin/sh\nexec sleep 600\n");
    kc_request *request = returning("1");
    kc_request_add(request, KC_COMPILER, "./endless");
    expect_error(kc_get(client, request, 200), KC_E_TIMEOUT, "timed out");
    kc_job *job = start(request);
    await_progress(job, "building");
    kc_job_free(job);
    cr_assert_eq(value_of(get(returning("2")), KC_BUILT), 2);
}

Test(modules, the_client_outlasts_a_restart)
{
    kc_result *held = get(returning("3"));
    stop_daemon();
    expect_error(get(returning("3")), KC_E_DAEMON, "no daemon");
    start_daemon();
    cr_assert_eq(value_of(get(returning("3")), KC_HIT), 3);
    stop_daemon();
    start_daemon();
    cr_assert_eq(value_of(get(returning("3")), KC_HIT), 3);
    cr_assert_eq(value_of(held, KC_BUILT), 3);
}

static void *get_often(void *built)
{
    for (int i = 0; i < 20; i++) {
        kc_result *result = get(returning("4"));
        *(int *)built += kc_result_status(result) ? 100 : kc_result_outcome(result) == KC_BUILT;
        kc_result_free(result);
    }
    return NULL;
}

Test(modules, threads_share_a_client_and_a_build)
{
    enum {
        THREADS = 12
    };
    pthread_t threads[THREADS];
    int built[THREADS] = {0}, total = 0;
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, get_often, &built[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        total += built[i];
    }
    cr_assert_eq(total, 1);
}

Test(modules, those_loaded_through_descriptors_stay_apart)
{
    for (int i = 0; i < 3; i++) {
        kc_request *request = returning((char[]){(char)('0' + i), 0});
        kc_request_set(request, KC_DISABLE, 1);
        cr_assert_eq(value_of(get(request), KC_UNCACHED), i);
    }
}

Test(modules, a_result_outlives_its_client)
{
    kc_result *result = get(returning("5"));
    kc_client_free(client);
    client = NULL;
    cr_assert_eq(kc_result_save(result, 0, "copy.so"), KC_OK);
    cr_assert_eq(access("copy.so", X_OK), 0);
    cr_assert_eq(value_of(result, KC_BUILT), 5);
}

Test(modules, the_cause_of_a_timeout_tells_a_stopped_daemon_from_a_long_wait)
{
    kc_request *request = group("slow");
    kc_result *lease = kc_get(client, request, TIMEOUT_MS);
    cr_assert_eq(kc_result_cause(lease), KC_OK);
    kc_result *waited = kc_get(client, request, 2000);
    cr_expect_eq(kc_result_cause(waited), KC_E_TIMEOUT);
    expect_error(waited, KC_E_TIMEOUT, "still");
    kc_result_free(lease);

    signal_daemon(SIGSTOP);
    kc_result *unanswered = kc_get(client, request, 200);
    signal_daemon(SIGCONT);
    cr_expect_eq(kc_result_cause(unanswered), KC_E_DAEMON);
    expect_error(unanswered, KC_E_TIMEOUT, "did not answer");
    kc_request_free(request);
}
