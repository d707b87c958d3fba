#include "client/cli/run.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/preload.h"
#include "base/resources.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/cli.h"
#include "client/cli/journal_folder.h"
#include "client/cli/run_compilers.h"
#include "client/cli/run_supervisor.h"
#include "client/launcher/launcher.h"
#include "client/launcher/messages.h"
#include "client/lib/api/exchange.h"
#include "client/lib/plan/planner.h"
#include "client/preload/redirect.h"
#include "toolchain/program.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WHEEL_PREFIX "/_prefix"

enum {
    LOW_PROCESS_LIMIT = 512
};

/* As a shell has them. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

/* TRITON_CACHE_MANAGER is left alone: it would break every Python that cannot import the package.
 * A sitecustomize reaches those, and the package's .pth file those that drop PYTHONPATH. */
static bool python_environment(struct arena *arena, struct strings *assignments,
                               struct error *error)
{
    char package[PATH_MAX];
    strings_add(arena, assignments, "KERNCACHE_PYTHON=1");
    if (!installed_path(package, KERNCACHE_PYTHON_PACKAGE, error))
        return false;
    if (ends_with(package, WHEEL_PREFIX "/.."))
        package[strlen(package) - strlen(WHEEL_PREFIX "/..")] = '\0';
    if (strchr(package, ':'))
        return fail(error, ERR_INVALID, "PYTHONPATH cannot name %s, as it has a colon", package);

    const char *value = arena_printf(arena, "%s/_startup", package);
    const char *inherited = getenv("PYTHONPATH");
    if (inherited && *inherited) {
        struct strings folders = strings_split(arena, inherited, ':');
        value = strings_contain(folders.items, folders.count, value)
                    ? inherited
                    : arena_printf(arena, "%s:%s", value, inherited);
    }
    strings_add(arena, assignments, arena_printf(arena, "PYTHONPATH=%s", value));
    return true;
}

bool run_environment(struct arena *arena, struct strings *assignments, struct error *error)
{
    static bool (*const parts[])(struct arena *, struct strings *,
                                 struct error *) = {python_environment, compiler_environment};
    if (variable_is_on("KERNCACHE_DISABLE"))
        return true;
    for (size_t i = 0; i < COUNT(parts); i++) {
        if (parts[i](arena, assignments, error))
            continue;
        if (variable_is_on("KERNCACHE_STRICT"))
            return false;
        error_prefix(error, "going on with less of the cache");
        cli_fail(error);
    }
    if (arena->failed)
        return fail_memory(error);
    return true;
}

static bool apply(const struct strings *assignments, struct error *error)
{
    for (size_t i = 0; i < assignments->count; i++) {
        char *name = assignments->items[i], *value = strchr(name, '=');
        *value++ = '\0';
        if (setenv(name, value, 1))
            return fail_errno(error, "set %s", name);
    }
    return true;
}

/* A caught compiler runs without the cache if a setting is wrong, and often cannot say so. */
static void warn_of_wrong_settings(void)
{
    struct error error;
    int64_t deadline;
    enum relocate_mode relocation;
    if (planner_read_setting(&relocation, &error) && exchange_deadline(-1, &deadline, &error))
        return;
    error_prefix(&error, "compilers will run without the cache");
    cli_fail(&error);
}

/* Frameworks let ninja start a build for each of the host's cores, whatever the limit on processes
 * is. Half of a low limit is left to the job itself and to the daemon. */
static void fit_builds_to_process_limit(void)
{
    struct resources resources = resources_find();
    uint64_t fitting = resources.tasks / 2 / TASKS_PER_BUILD;
    uint64_t usual = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) + 2; /* ninja's default */
    if (fitting >= usual && resources.tasks >= LOW_PROCESS_LIMIT)
        return;
    char jobs[sizeof "18446744073709551615"];
    fitting = fitting < usual ? fitting : usual;
    snprintf(jobs, sizeof jobs, "%" PRIu64, fitting ? fitting : 1);
    setenv("MAX_JOBS", jobs, false);
}

static int perform(const struct execution *execution)
{
    execvpe(execution->file, execution->argv, execution->environment);
    return errno;
}

/* The job's first program is treated like any later one: it may be a compiler, or one that the
 * library would harm. Returns an error number. */
static int execute(char **argv)
{
    struct execution execution = {.file = argv[0],
                                  .searches = true,
                                  .argv = argv,
                                  .environment = environ,
                                  .perform = perform};
    char library[PATH_MAX];
    size_t size;
    const char *listed = getenv("LD_PRELOAD");
    const char *own = listed ? preload_find_own(listed, &size) : NULL;
    if (!own || !path_format(library, "%.*s", (int)size, own))
        return perform(&execution);
    return redirect(execution, library, NULL);
}

/* Not the launcher's own use of `run`, nor a look at the report from an image's entry point. */
static bool is_a_job(char **command)
{
    bool is_report = !strcmp(path_name(command[0]), LAUNCHER_NAME) && command[1] &&
                     !strcmp(command[1], "report");
    return !is_report && !getenv(CATCHING_MARKER) && !getenv(NESTED_MARKER);
}

static bool report_afterwards(const char *journal, struct error *error)
{
    char tools[PATH_MAX];
    if (!installed_path(tools, INSTALLED_TOOLS, error))
        return false;
    char *const command[] = {tools, (char *)"report", (char *)journal, NULL};
    return supervisor_fork_job(command, error);
}

/* The job runs whatever goes wrong here. With `report`, this returns in a child process. */
static void start_journal(char **command, bool report)
{
    struct arena arena = {0};
    struct error error = {.code = ERR_INVALID, .message = "the cache is switched off"};
    const char *journal = NULL;
    if (!variable_is_on("KERNCACHE_DISABLE"))
        journal = journal_folder_add(&arena, command, &error);
    if (report && (!journal || !report_afterwards(journal, &error))) {
        error_prefix(&error, "there will be no report");
        cli_fail(&error);
    }
    arena_free(&arena);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {{"report", no_argument, NULL, 'r'}, {0}};
    bool report = false;
    for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        if (option != 'r')
            return cli_bad_option(argv);
        report = true;
    }
    if (optind == argc)
        return cli_usage("name a command to run");

    struct arena arena = {0};
    struct strings assignments = {0};
    struct error error;
    bool ready = run_environment(&arena, &assignments, &error) && apply(&assignments, &error);
    arena_free(&arena);
    if (!ready)
        return cli_fail(&error);

    if (!variable_is_on("KERNCACHE_DISABLE")) {
        warn_of_wrong_settings();
        fit_builds_to_process_limit();
        if (variable_is_on("KERNCACHE_VERBOSE"))
            messages_note_job_stderr();
    }
    if (is_a_job(argv + optind))
        start_journal(argv + optind, report);
    errno = execute(argv + optind);
    error_set_errno(&error, "run %s", argv[optind]);
    cli_fail(&error);
    return error.system == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
