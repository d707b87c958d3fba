/* kerncache-runner: runs one request's commands, traces them, and reports the manifest and the
 * outputs. The daemon or a lease holder starts it, with a socket as descriptor 3 (or N, after
 * --control N): see Run in proto/wire.proto. With --probe, the runner prints which tracer works
 * here, and with
 * --system-calls how it treats each. */
#include "base/clock.h"
#include "base/text.h"
#include "proto/aliases.h"
#include "runner/exec/command.h"
#include "runner/exec/epoch.h"
#include "runner/exec/workspace.h"
#include "runner/manifest/effects.h"
#include "runner/manifest/hidden_paths.h"
#include "runner/manifest/inputs.h"
#include "runner/manifest/outputs.h"
#include "runner/manifest/rows.h"
#include "runner/manifest/wrappers.h"
#include "runner/probe.h"
#include "runner/shared_build.h"
#include "runner/trace/inherited.h"
#include "runner/trace/syscall_table.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CONTROL_FD = 3
};

static const struct deadline no_deadline = {.at = INT64_MAX, .cancel = -1};

static bool receive_run(struct build *build, struct error *error)
{
    Wire__Frame *frame = channel_receive(&build->control, &build->arena, no_deadline, error);
    if (!frame)
        return false;
    if (frame->body_case != WIRE__FRAME__BODY_RUN)
        return fail(error, ERR_PROTOCOL, "the runner got '%s' first", frame_name(frame));
    build->run = frame->run;
    build->request = frame->run->request;
    if (build->run->foreground) {
        build->printed.relay_fd = STDOUT_FILENO;
        build->diagnostics.relay_fd = STDERR_FILENO;
    }
    if (!request_check(build->request, error))
        return false;
    if (!context_check(build->run->context, build->request, error))
        return false;
    aliases_swap_request(&build->arena, build->run->context, frame->run->request, ALIAS_TO_ACTUAL);
    if (build->run->n_sandbox)
        return shared_build_begin(build, frame->run, error);
    return true;
}

static void start_trace(struct build *build, struct relocation *relocation)
{
    const Wire__Request *request = build->request;
    build->trace = (struct trace){
        .arena = &build->arena,
        .cwd = build->cwd,
        .work = build->work,
        .native_cpu = request_fact(request, FACT_CPU),
        .native_gpu = request_fact(request, FACT_GPU),
        .stdin_known = build->input,
        .opaque = request_fact(request, FACT_OPAQUE),
        .ignored_appends = build->run->ignored_appends,
        .data = relocation,
    };
    if (!request_fact(request, FACT_RELOCATE))
        build->trace.on_temporary = build_is_generated(build) ? hidden_paths_scan_temporary_names
                                                              : hidden_paths_scan_temporary;
    if (build->run->untraced)
        trace_mark_uncached(&build->trace, REASON_DISABLED, "the cache is switched off");
    else if (build->run->foreground)
        inherited_find(&build->trace, build_variable(build, "MAKEFLAGS"));
}

/* Sets `*program` to the program of the last command that ran. */
static bool run_commands(struct build *build, const char **program, struct error *error)
{
    int64_t start = now_ms();
    for (size_t i = 0; i < build->request->n_commands && !build->status; i++) {
        const Wire__Command *command = build->request->commands[i];
        struct strings argv = {0};
        if (!workspace_expand(build, command->argv, command->n_argv, &argv, error))
            return false;
        if (!command_run(build, argv.items, !build->run->untraced, error))
            return false;
        *program = argv.items[0];
    }
    build->product.cost_ms = now_ms() - start;
    build->product.peak_memory = build->peak_memory;
    build->product.printed = bytes_of_buf(&build->printed.text);
    build->product.diagnostics = bytes_of_buf(&build->diagnostics.text);
    return true;
}

/* Only a process's parent learns which signal ended it. So that parent's report counts, but only
 * if the trace shows such a death: a source can put any text into an #error. */
static bool was_killed(const struct build *build)
{
    /* How gcc, clang, nvcc and a shell report a program of theirs that got SIGKILL. */
    static const char *const reports[] = {"Killed signal terminated", "command: Killed",
                                          "due to signal 9", "Killed\n"};
    if (WIFSIGNALED(build->status) && WTERMSIG(build->status) == SIGKILL)
        return true;
    if (!build->lost_process)
        return false;
    for (size_t i = 0; i < COUNT(reports); i++)
        if (strstr(buf_text(&build->diagnostics.text), reports[i]))
            return true;
    return WIFEXITED(build->status) && WEXITSTATUS(build->status) == 128 + SIGKILL;
}

static void describe_failure(struct build *build, const char *program, Wire__Failure *failure)
{
    failure->signal = WIFSIGNALED(build->status) ? WTERMSIG(build->status) : 0;
    failure->status =
        failure->signal ? 128 + failure->signal : (uint32_t)WEXITSTATUS(build->status);
    failure->killed = was_killed(build);
    struct arena *arena = &build->arena;
    if (failure->killed)
        failure->message = arena_printf(
            arena, "%s was killed by SIGKILL; the likely cause is a lack of memory", program);
    else if (failure->signal)
        failure->message = arena_printf(arena, "%s was killed by signal %u (%s)", program,
                                        failure->signal, strsignal((int)failure->signal));
    else
        failure->message =
            arena_printf(arena, "%s exited with status %u", program, failure->status);
}

static void make_manifest(struct build *build, struct relocation *relocation, const char *program)
{
    struct trace *trace = &build->trace;
    struct error error;
    if (build->printed.truncated || build->diagnostics.truncated)
        trace_mark_uncached(trace, REASON_TOO_LARGE, "the messages were cut short");
    if (build->run->n_sandbox)
        shared_build_tie(build, relocation);
    if (!trace->uncached && !inputs_verify(build, relocation, &error))
        trace_mark_uncached(trace, REASON_NO_TRACING, "%s", error.message);
    if (!trace->uncached && build->uses_time_macro && !epoch_is_obeyed(build, program))
        trace_mark_uncached(trace, REASON_TIME_MACRO,
                            "an input uses __TIME__ or __DATE__, and %s ignores SOURCE_DATE_EPOCH",
                            program);
    if (trace->uncached)
        return;
    bool forced = request_fact(build->request, FACT_RELOCATE);
    if (!forced)
        relocation_scan_output(relocation, build->printed.text.data, build->printed.text.size);
    if (!forced && !build_is_generated(build))
        relocation_scan_output(relocation, build->diagnostics.text.data,
                               build->diagnostics.text.size);
    rows_write_manifest(build, relocation);
    if (build->wrapper && build_lacks_variables(build))
        build->product.rules = 0; /* so only clients of release 0.1 take the entry */
}

static bool build_and_publish(struct build *build, struct error *error)
{
    if (!command_hold_signals(error))
        return false;
    if (!receive_run(build, error))
        return false;
    if (!workspace_create(build, error))
        return false;
    struct relocation *relocation = relocation_new(&build->slots);
    if (!relocation)
        return fail_memory(error);
    start_trace(build, relocation);
    const char *program = "";
    if (!run_commands(build, &program, error))
        return false;

    wrappers_find(build);
    Wire__Failure failure = WIRE__FAILURE__INIT;
    effects_separate(build);
    if (build->status) {
        describe_failure(build, program, &failure);
    } else if (!outputs_collect(build, relocation, error)) {
        if (error->code != ERR_COMPILE)
            return false;
        failure.status = 1;
        failure.message = arena_printf(&build->arena, "%s: %s", program, error->message);
    }
    effects_verify(build);
    make_manifest(build, relocation, program);
    if (build->arena.failed || build->printed.text.failed || build->diagnostics.text.failed)
        return fail_memory(error);
    if (build->run->n_sandbox && !shared_build_check(build, error))
        return false;

    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.reason = reason_name(build->trace.reason);
    uncached.detail = build->trace.detail;
    Wire__Publish publish = WIRE__PUBLISH__INIT;
    publish.product = &build->product;
    publish.failure = failure.status ? &failure : NULL;
    publish.uncached = build->trace.uncached ? &uncached : NULL;
    publish.learned = bytes_of_buf(&build->learned);
    /* The receiver of Publish may kill the runner at once, so the work folder is removed first. The
     * descriptors in `outputs` keep the output files. */
    workspace_remove(build);
    return channel_send(&build->control, &publish.base, &build->outputs, no_deadline, error);
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--probe"))
        _exit(probe_tracer());
    if (argc == 2 && !strcmp(argv[1], "--system-calls"))
        _exit(!syscall_table_print());
    if (argc > 2 && !strcmp(argv[1], "--probe-sandbox"))
        _exit(probe_sandbox(argv + 2, argc - 2));
    bool named = argc == 3 && !strcmp(argv[1], "--control");
    int control = named ? (int)strtol(argv[2], NULL, 10) : CONTROL_FD;
    if ((argc > 1 && !named) || fcntl(control, F_SETFD, FD_CLOEXEC)) {
        fprintf(stderr, "This program is a part of kerncache, which runs it when needed.\n");
        return 2;
    }
    struct build build = {.control = {.fd = control},
                          .printed = CAPTURE_CLOSED,
                          .diagnostics = CAPTURE_CLOSED,
                          .product = WIRE__PRODUCT__INIT};
    struct error error, ignored;
    if (build_and_publish(&build, &error))
        _exit(0);
    workspace_remove(&build);
    Wire__Error message = error_message(&error);
    channel_send(&build.control, &message.base, NULL, no_deadline, &ignored);
    _exit(1);
}
