#include "runner/probe.h"

#include "runner/exec/command.h"
#include "runner/sandbox/sandbox.h"

#include <stdio.h>

static int print_result(const char *text, int status)
{
    if (puts(text) < 0 || fflush(stdout))
        return 1;
    return status;
}

/* Runs /bin/true under a tracer. */
static int trace_true(void)
{
    static Wire__Run run = WIRE__RUN__INIT;
    static Wire__Request request = WIRE__REQUEST__INIT;
    static struct build build = {.control = {.fd = -1},
                                 .run = &run,
                                 .request = &request,
                                 .cwd = "/",
                                 .input = "/dev/null",
                                 .trace = {.arena = &build.arena, .cwd = "/", .work = "/dev/null"},
                                 .printed = CAPTURE_CLOSED,
                                 .diagnostics = CAPTURE_CLOSED};
    struct error error;
    if (!command_run(&build, (char *[]){"/bin/true", NULL}, true, &error))
        return print_result(error.message, 1);
    if (build.trace.uncached && build.trace.reason == REASON_NO_TRACING)
        return print_result(build.trace.detail, 1);
    if (build.status)
        return print_result("/bin/true failed", 1);
    if (!build.trace.paths)
        return print_result("the tracer saw no system call", 1);
    return print_result(build.tracer, 0);
}

int probe_tracer(void)
{
    struct error error;
    if (!command_hold_signals(&error))
        return print_result(error.message, 1);
    return trace_true();
}

int probe_sandbox(char *const *trees, size_t count)
{
    struct error error;
    if (!command_hold_signals(&error))
        return print_result(error.message, 1);
    if (!sandbox_enter(trees, count, &error))
        return print_result(error.message, 1);
    return trace_true();
}
