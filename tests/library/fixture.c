#include "tests/library/fixture.h"

#include "base/files.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

kc_client *client;
static char root[] = "/tmp/kerncache-library-XXXXXX";
static pid_t daemon_pid;

void start_daemon(void)
{
    daemon_pid = fork();
    if (daemon_pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl(KERNCACHED, "kerncached", "--socket=socket", "--cache-dir=cache", "--jobs=1",
              "--lease-timeout=2s", "--log-level=error", NULL);
        _exit(127);
    }
    /* The socket is open to all once it listens. */
    for (struct stat status; stat("socket", &status) || (status.st_mode & 0777) != 0666;
         usleep(2000))
        cr_assert_eq(waitpid(daemon_pid, NULL, WNOHANG), 0);
}

void stop_daemon(void)
{
    int status = -1;
    kill(daemon_pid, SIGTERM);
    waitpid(daemon_pid, &status, 0);
    cr_assert_eq(status, 0);
}

void signal_daemon(int number)
{
    cr_assert_eq(kill(daemon_pid, number), 0);
}

void set_up(void)
{
    cr_assert(mkdtemp(root) && !chdir(root));
    unsetenv("CC");
    unsetenv("CXX");
    start_daemon();
    client = kc_client_new("socket");
}

void tear_down(void)
{
    struct error error;
    kc_client_free(client);
    stop_daemon();
    remove_tree(root, &error);
}

void put_file(const char *path, const char *text)
{
    struct error error;
    cr_assert(write_file(path, text, strlen(text), 0755, &error));
}

kc_request *returning(const char *expression)
{
    char text[256];
    snprintf(text, sizeof text, "int value(void) { return %s; }\n", expression);
    kc_request *request = kc_request_module("module");
    kc_request_add_source(request, "a.c", text, strlen(text));
    return request;
}

kc_request *group(const char *key)
{
    return kc_request_group("tests", key, strlen(key));
}

kc_result *get(kc_request *request)
{
    kc_result *result = kc_get(client, request, TIMEOUT_MS);
    kc_request_free(request);
    return result;
}

kc_job *start(kc_request *request)
{
    kc_job *job = kc_start(client, request, TIMEOUT_MS);
    kc_request_free(request);
    return job;
}

int value_of(kc_result *result, kc_outcome expected)
{
    void *module = kc_result_load(result, RTLD_NOW);
    cr_assert_not_null(module, "%s%s", kc_result_diagnostics(result, NULL),
                       kc_result_error(result));
    cr_assert_str_eq(kc_outcome_name(kc_result_outcome(result)), kc_outcome_name(expected));
    kc_result_free(result);
    int (*value)(void) = dlsym(module, "value");
    return value ? value() : -1;
}

void expect_error(kc_result *result, kc_status status, const char *cause)
{
    cr_expect_str_eq(kc_status_name(kc_result_status(result)), kc_status_name(status));
    cr_expect(strstr(kc_result_error(result), cause), "%s", kc_result_error(result));
    kc_result_free(result);
}

void await_progress(kc_job *job, const char *words)
{
    while (!strstr(kc_job_progress(job), words))
        cr_assert_not(kc_job_wait(job, 2));
}
