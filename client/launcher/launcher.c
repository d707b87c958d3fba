#include "client/launcher/launcher.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "client/launcher/deliver.h"
#include "client/launcher/describe.h"
#include "client/launcher/foreground.h"
#include "client/launcher/resolve.h"
#include "client/lib/api/call.h"

#include <stdio.h>
#include <stdlib.h>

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
    error_print(&message);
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
    if (ok)
        ok = exchange_deadline(-1, &exchange.deadline.at, &error);
    if (!ok) {
        error_print(&error);
        return EXIT_USAGE;
    }
    if (launch->command_line.bypass_detail)
        return RUN_UNCHANGED;
    exchange.result = result_new();
    if (!exchange.result)
        return RUN_UNCHANGED;
    int interruption = foreground_run(&exchange);
    int status = finish(launch, plan, exchange.result, interruption);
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
    explain(launch, "run unchanged", launch->command_line.bypass_detail);
    return resolve_run_unchanged(launch);
}

static int run(struct launch *launch)
{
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

int launcher_main(int argc, char **argv, bool through_link)
{
    struct launch launch = {.argv = argv, .count = argc};
    struct error error;
    int status;
    if (resolve_compiler(&launch, through_link, &error)) {
        status = getenv(NESTED_MARKER) ? resolve_run_unchanged(&launch) : run(&launch);
    } else if (through_link) {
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
