#include "client/preload/redirect.h"

#include "base/preload.h"
#include "client/preload/child_environment.h"
#include "client/preload/executable.h"

#include <alloca.h>
#include <string.h>

#define LAUNCHER_FROM_LIBRARY "../../bin/kerncache"

static int perform_launcher(struct execution execution, const char *path, const char *library,
                            char *const *settings)
{
    size_t folder_size = strlen(library) - strlen(PRELOAD_NAME);
    char *launcher = alloca(folder_size + sizeof LAUNCHER_FROM_LIBRARY);
    stpcpy(mempcpy(launcher, library, folder_size), LAUNCHER_FROM_LIBRARY);

    size_t count = list_count(execution.argv);
    char **argv = alloca((count + 4) * sizeof *argv);
    argv[0] = launcher;
    argv[1] = CAUGHT_OPTION;
    argv[2] = (char *)path;
    memcpy(argv + 3, execution.argv, (count + 1) * sizeof *argv);

    size_t own = list_count(execution.environment), added = list_count(settings);
    char **environment = alloca((own + added + 1) * sizeof *environment);
    if (execution.environment)
        memcpy(environment, execution.environment, own * sizeof *environment);
    if (settings) /* getenv() takes the first of two with one name */
        memcpy(environment + own, settings, added * sizeof *environment);
    environment[own + added] = NULL;

    execution.file = launcher;
    execution.searches = false;
    execution.argv = argv;
    execution.environment = environment;
    return execution.perform(&execution);
}

/* Writes LD_PRELOAD=`listed` with `library` last, or without it if it is NULL. An allocator or a
 * sanitizer that the job preloads must come first. A library that is listed already stays, as it
 * may be that of another installation. Returns the new value. */
static char *write_preload(char *assignment, const char *listed, const char *library)
{
    char *value = stpcpy(assignment, PRELOAD_PREFIX);
    size_t size;
    if (library && preload_find_own(listed, &size))
        return memcpy(value, listed, strlen(listed) + 1);
    char *end = preload_copy_others(value, listed);
    if (library)
        stpcpy(stpcpy(end, end > value ? ":" : ""), library);
    return value;
}

static bool cache_is_wanted(char *const *environment, char *const *settings)
{
    return !environment_find(environment, NESTED_MARKER) &&
           !environment_switch_is_on(environment, "KERNCACHE_DISABLE") &&
           !environment_switch_is_on(settings, "KERNCACHE_DISABLE");
}

int redirect(struct execution execution, const char *library, char *const *settings)
{
    char found[PATH_MAX];
    const char *path = execution.file;
    if (path && execution.searches)
        path = executable_search(path, found);
    if (!path)
        return execution.perform(&execution);
    if (environment_find(execution.environment, "KERNCACHE_PYTHON")) /* it is the job's own */
        settings = NULL;
    bool wanted =
        cache_is_wanted(execution.environment, settings) && executable_is_readable(library);
    bool compiles = wanted && executable_is_compiler(path, execution.argv);

    /* A job that unsets LD_PRELOAD gets its wish. One that overwrites it has only forgotten. */
    const char *listed = environment_find(execution.environment, "LD_PRELOAD");
    if (listed && *listed) {
        bool loads = wanted && !compiles && executable_kind(path) != EXECUTABLE_FOREIGN;
        char *assignment = alloca(sizeof PRELOAD_PREFIX ":" + strlen(listed) + strlen(library));
        const char *value = write_preload(assignment, listed, loads ? library : NULL);
        if (strcmp(value, listed) != 0) {
            char **copy = alloca((list_count(execution.environment) + 1) * sizeof *copy);
            environment_copy(copy, execution.environment, *value ? assignment : NULL, loads);
            execution.environment = copy;
        }
    }
    if (compiles && !perform_launcher(execution, path, library, settings))
        return 0;
    return execution.perform(&execution); /* also if the launcher could not be started */
}
