#include "runner/probe.h"

#include "runner/exec/command.h"
#include "runner/sandbox/sandbox.h"

#include <stdio.h>

static int answer(const char *text, int status)
{
    return puts(text) < 0 || fflush(stdout) ? 1 : status;
}

static int trace_something(void)
{
    static Wire__Run run = WIRE__RUN__INIT;
    static Wire__Request request = WIRE__REQUEST__INIT;
    static struct build build = {.control = {.fd = -1},
                                 .run = &run,
                                 .request = &request,
                                 .cwd = "/",
                                 .input = "/dev/null",
                                 .trace = {&build.arena, "/", "/dev/null"},
                                 .printed = {-1, -1, -1},
                                 .diagnostics = {-1, -1, -1}};
    struct error error;
    if (!command_run(&build, (char *[]){"/bin/true", NULL}, true, &error))
        return answer(error.message, 1);
    if (build.trace.uncached && build.trace.reason == REASON_NO_TRACING)
        return answer(build.trace.detail, 1);
    if (build.status || !build.trace.paths)
        return answer(build.status ? "/bin/true failed" : "the tracer saw no system call", 1);
    return answer(build.tracer, 0);
}

int probe_tracer(void)
{
    struct error error;
    return command_hold_signals(&error) ? trace_something() : answer(error.message, 1);
}

int probe_sandbox(char *const *trees, size_t count)
{
    struct error error;
    return command_hold_signals(&error) && sandbox_enter(trees, count, &error)
               ? trace_something()
               : answer(error.message, 1);
}
