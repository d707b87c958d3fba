#include "admin.pb-c.h"
#include "client/cli/kernel/common.h"
#include "client/lib/api/call.h"

#include <getopt.h>
#include <inttypes.h>
#include <kerncache/trace.h>

struct trace_options {
    char **paths; /* ends in NULL */
    const char *output;
    bool daemon, json, strict;
};

/* Each span is named for what happened and to which module: "build saxpy.so". */
static bool add_daemon(kc_trace *trace)
{
    struct arena arena = {0};
    kc_client *client = kc_client_new(NULL);
    Admin__Empty empty = ADMIN__EMPTY__INIT;
    const struct daemon_call call = {"timeline", &empty.base, &admin__timeline__descriptor,
                                     .no_start = true};
    const Admin__Timeline *timeline = call_daemon(client, &call, &arena, kernel_error());
    bool ok = timeline;
    for (size_t i = 0; ok && i < timeline->n_spans; i++) {
        const Admin__Span *span = timeline->spans[i];
        const char *name = arena_printf(&arena, "%s %s", span->what, span->label);
        const char *detail =
            arena_printf(&arena, "job %" PRIu64 ", for process %" PRIu32, span->job, span->pid);
        if (arena.failed)
            ok = fail_memory(kernel_error());
        else
            ok = kc_trace_add_span(trace, "daemon", name, detail, (int64_t)(span->start_us * 1000),
                                   (int64_t)(span->duration_us * 1000)) == KC_OK;
    }
    kc_client_free(client);
    arena_free(&arena);
    return ok;
}

static bool check_complete(kc_trace *trace)
{
    json_t *summary = kernel_json(kc_trace_json(trace));
    if (!summary)
        return false;
    long long dropped = json_integer_value(json_object_get(summary, "dropped"));
    long long unpaired = json_integer_value(json_object_get(summary, "unpaired"));
    json_decref(summary);
    if (dropped || unpaired)
        return fail(kernel_error(), ERR_INVALID,
                    "the trace is incomplete: %lld records dropped, %lld unpaired", dropped,
                    unpaired);
    return true;
}

static bool run(const struct trace_options *options, kc_trace *trace)
{
    for (char **path = options->paths; *path; path++)
        if (kc_trace_add_file(trace, *path))
            return false;
    if (options->daemon && !add_daemon(trace))
        return false;
    if (options->output && kc_trace_write_chrome(trace, options->output))
        return false;
    const char *text = options->json ? kc_trace_json(trace) : kc_trace_table(trace);
    if (!text)
        return false;
    printf("%s%s", text, options->json ? "\n" : "");
    return !options->strict || check_complete(trace);
}

int command_trace(int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"daemon", no_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"strict", no_argument, NULL, 's'},
        {0},
    };
    struct trace_options options = {0};
    for (int option; (option = getopt_long(argc, argv, "o:", known, NULL)) != -1;) {
        if (option == 'o')
            options.output = optarg;
        else if (option == 'd')
            options.daemon = true;
        else if (option == 'j')
            options.json = true;
        else if (option == 's')
            options.strict = true;
        else
            return cli_bad_option(argv);
    }
    options.paths = argv + optind;
    if (!*options.paths && !options.daemon)
        return cli_usage("name a .kctrace file or a folder of them, or --daemon");
    kc_trace *trace = kc_trace_new();
    int status = kernel_exit(run(&options, trace));
    kc_trace_free(trace);
    return status;
}
