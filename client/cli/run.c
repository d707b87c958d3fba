#include "client/cli/run.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/cli.h"
#include "client/launcher/routing.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define WHEEL_PREFIX "/_prefix"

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
                                 struct error *) = {python_environment, routing_variables};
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

int command_run(int argc, char **argv)
{
    static const struct option no_options[] = {{0}};
    if (getopt_long(argc, argv, "+", no_options, NULL) != -1)
        return cli_bad_option(argv);
    if (optind == argc)
        return cli_usage("name a command to run");

    struct arena arena = {0};
    struct strings assignments = {0};
    struct error error;
    bool ready = run_environment(&arena, &assignments, &error) && apply(&assignments, &error);
    arena_free(&arena);
    if (!ready)
        return cli_fail(&error);

    execvp(argv[optind], argv + optind);
    error_set_errno(&error, "run %s", argv[optind]);
    cli_fail(&error);
    return error.system == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
