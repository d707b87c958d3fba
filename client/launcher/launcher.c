#include "client/launcher/launcher.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "client/launcher/deliver.h"
#include "client/launcher/describe.h"
#include "client/launcher/foreground.h"
#include "client/launcher/messages.h"
#include "client/launcher/resolve.h"
#include "client/lib/api/call.h"
#include "client/lib/api/record.h"
#include "toolchain/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_FOUND = 127,
    RUN_UNCHANGED = -1 /* in place of an exit status */
};

static void explain(const struct launch *launch, const char *outcome, const char *detail)
{
    if (!variable_is_on("KERNCACHE_VERBOSE"))
        return;
    struct error message;
    error_set(&message, ERR_NONE, "%s: %s%s%s", path_name(launch->program), outcome,
              *detail ? ": " : "", detail);
    messages_print(launch, &message);
}

static int bypass_after_error(struct launch *launch, const struct error *error)
{
    launch_bypass(launch, REASON_CACHE_FAILED, error->message);
    return RUN_UNCHANGED;
}

static int finish(struct launch *launch, struct plan *plan, kc_result *result, int interruption)
{
    struct error error;
    if (result->ran_here && result->failure && result->failure->signal)
        foreground_die((int)result->failure->signal);
    if (result->ran_here && result->failure)
        return (int)result->failure->status;
    if (result->error.code && interruption)
        foreground_die(interruption);
    if (result->error.code)
        return bypass_after_error(launch, &result->error);
    if (!result->ran_here && !deliver_files(plan, result, &error))
        return bypass_after_error(launch, &error);
    if (!result->ran_here && !deliver_messages(result, &error)) {
        error_print(&error);
        return EXIT_FAILURE;
    }
    explain(launch, kc_outcome_name(result->outcome), result->reason);
    return EXIT_SUCCESS;
}

static int run_cached(struct launch *launch, kc_client *client, struct plan *plan)
{
    struct error error;
    struct exchange exchange = {.client = client, .plan = plan, .deadline.cancel = -1};
    bool ok = describe_command(launch, plan, &error);
    if (ok && !launch->command_line.bypass_detail)
        ok = exchange_deadline(-1, &exchange.deadline.at, &error);
    if (!ok && launch->start == START_CAUGHT) { /* a wrong setting must not fail a whole job */
        messages_print(launch, &error);
        return bypass_after_error(launch, &error);
    }
    if (!ok) {
        error_print(&error);
        return EXIT_USAGE;
    }
    if (launch->command_line.bypass_detail)
        return RUN_UNCHANGED;
    exchange.result = result_new();
    if (!exchange.result)
        return RUN_UNCHANGED;
    record_begin(exchange.result, plan);
    int interruption = foreground_run(&exchange);
    int status = finish(launch, plan, exchange.result, interruption);
    if (status != RUN_UNCHANGED || exchange.result->error.code) /* else the hit was of no use */
        record_end(exchange.result, plan);
    kc_result_free(exchange.result);
    return status;
}

static int bypass(struct launch *launch, kc_client *client, bool require_hit)
{
    launch_bypass(launch, REASON_CACHE_FAILED, out_of_memory.message);
    if (require_hit && launch->command_line.reason != REASON_PROBE) {
        struct error error;
        error_set(&error, ERR_MISS, "KERNCACHE_REQUIRE_HIT: %s",
                  launch->command_line.bypass_detail);
        error_print(&error);
        return EXIT_FAILURE;
    }
    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.reason = reason_name(launch->command_line.reason);
    uncached.detail = (char *)launch->command_line.bypass_detail;
    call_count_bypass(client, &uncached);
    record_bypass(launch->program, &uncached);
    explain(launch, "run unchanged", launch->command_line.bypass_detail);
    return resolve_run_unchanged(launch);
}

/* On a miss, ccache first preprocesses the source into a file of this name, to compute its key. */
static bool is_ccaches_look_up(const struct launch *launch)
{
    for (size_t i = 1; i < launch->count; i++)
        if (strstr(path_name(launch->argv[i]), "cpp_stdout."))
            return true;
    return false;
}

/* hipcc's own work depends on variables and devices that differ from release to release. All of
 * that ends up in the command that it starts, so that one is cached. Returns on an error,
 * or if a wrapper that searches PATH has led back here. */
static void run_catching(struct launch *launch)
{
    const char *earlier = getenv(CATCHING_MARKER);
    if (earlier && !strcmp(earlier, launch->program))
        return;
    setenv(CATCHING_MARKER, launch->program, true);
    if (getenv("PATH"))
        setenv("PATH", program_compiler_path(&launch->arena), true);
    char launcher[PATH_MAX];
    struct error error;
    if (!installed_path(launcher, "bin/" LAUNCHER_NAME, &error))
        return;
    char *const first[] = {launcher, (char *)"run", (char *)"--", launch->program};
    struct strings argv = {0};
    for (size_t i = 0; i < COUNT(first); i++)
        strings_add(&launch->arena, &argv, first[i]);
    for (size_t i = 1; i < launch->count; i++)
        strings_add(&launch->arena, &argv, launch->argv[i]);
    if (!launch->arena.failed)
        execv(launcher, argv.items);
}

static int run(struct launch *launch)
{
    if (launch->family->only_starts_compiler)
        run_catching(launch);
    if (launch->start == START_CAUGHT && is_ccaches_look_up(launch))
        launch_bypass(launch, REASON_PROBE, "ccache is computing its key");
    struct error error;
    kc_client *client = kc_client_new(NULL);
    struct plan *plan = plan_new(WIRE__KIND__KIND_COMMAND, &error);
    if (plan && plan->disable)
        launch_bypass(launch, REASON_DISABLED, "the cache is switched off");
    int status =
        client && plan && !plan->disable ? run_cached(launch, client, plan) : RUN_UNCHANGED;
    if (status == RUN_UNCHANGED)
        status = bypass(launch, client, plan && plan->require_hit);
    plan_free(plan);
    kc_client_free(client);
    return status;
}

int launcher_main(int argc, char **argv, enum launcher_start start)
{
    struct launch launch = {.start = start, .argv = argv, .count = argc};
    if (start == START_CAUGHT) {
        launch.caught = *launch.argv++;
        launch.count--;
    }
    struct error error;
    int status;
    if (resolve_compiler(&launch, &error)) {
        status = getenv(NESTED_MARKER) ? resolve_run_unchanged(&launch) : run(&launch);
    } else if (start != START_PREFIX) {
        error_print(&error);
        status = EXIT_NOT_FOUND;
    } else {
        error_print(&error);
        fputs("Try 'kerncache --help'.\n", stderr);
        status = EXIT_USAGE;
    }
    arena_free(&launch.arena);
    return status;
}
