/* From the name that the launcher was given to the real compiler, and running that directly. */
#include "base/file_info.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/launcher/launch.h"
#include "client/lib/plan/environment.h"
#include "client/lib/toolchain/compiler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The marker's value for the programs of a launcher that was itself nested. */
#define NESTED_TWICE "2"

/* Another wrapper that searches PATH and a link that the user made can find each other for ever. */
static void break_loop(struct arena *arena, const char *link)
{
    const char *marker = getenv(NESTED_MARKER);
    if (!marker || strcmp(marker, NESTED_TWICE))
        return;
    struct strings folders = strings_split(arena, environment_path(), ':'), kept = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!program_is_launcher(arena_printf(arena, "%s/%s", folders.items[i], path_name(link))))
            strings_add(arena, &kept, folders.items[i]);
    setenv("PATH", strings_join(arena, kept.items, kept.count, ":"), true);
}

static char *find_behind_link(struct launch *launch)
{
    /* argv[0] may be a bare name. This is the path that was executed. */
    const char *link = (const char *)getauxval(AT_EXECFN);
    if (!link || strcmp(path_name(link), path_name(launch->argv[0])))
        return program_find(&launch->arena, path_name(launch->argv[0]));
    break_loop(&launch->arena, link);
    return program_behind(&launch->arena, link);
}

/* A second cache would only hide the compiler's work from the trace. */
static bool starts_with_cache(const struct launch *launch)
{
    static const char *const caches[] = {"kerncache", "ccache", "sccache", NULL};
    return launch->count > 1 && matches_any(path_name(launch->argv[0]), caches) &&
           family_named(path_name(launch->argv[1])) != FAMILY_UNKNOWN;
}

static enum family family_of(const char *program)
{
    char real[PATH_MAX];
    enum family family = family_named(path_name(program));
    /* cc may be either, and a link may have any name. */
    if ((family == FAMILY_UNKNOWN || (family == FAMILY_GCC && !strchr(path_name(program), 'g'))) &&
        realpath(program, real) && family_named(path_name(real)) == FAMILY_CLANG)
        return FAMILY_CLANG;
    return family;
}

bool launch_resolve(struct launch *launch, bool through_link, struct error *error)
{
    for (; starts_with_cache(launch); through_link = false)
        launch->argv++, launch->count--;
    const char *name = launch->argv[0];
    launch->program = through_link ? find_behind_link(launch) : program_find(&launch->arena, name);
    if (launch->program) {
        launch->family = family_of(launch->program);
        /* gcc finds its own files from argv[0], which therefore must not lead to a link of ours. */
        if (through_link || (strchr(name, '/') && program_is_launcher(name)))
            launch->argv[0] = launch->program;
        return true;
    }
    if (through_link || (strchr(name, '/') && program_is_launcher(name)))
        return fail(error, ERR_INVALID, "the compiler behind the link %s was not found", name);
    return fail(error, ERR_INVALID, "'%s' %s", name,
                !strchr(name, '/')   ? "is neither a command nor a program in PATH"
                : access(name, F_OK) ? "does not exist"
                                     : "is not an executable file");
}

int launch_unchanged(struct launch *launch)
{
    if (getenv("PATH"))
        setenv("PATH", environment_compiler_path(&launch->arena), true);
    struct strings first = search_path(&launch->arena, environment_path(), launch->argv[0], 1);
    if (first.count && program_is_launcher(first.items[0]))
        launch->argv[0] = launch->program;
    if (launch->family != FAMILY_UNKNOWN)
        setenv(NESTED_MARKER, getenv(NESTED_MARKER) ? NESTED_TWICE : "1", true);
    execvp(launch->program, launch->argv); /* which gives a script without #! to the shell */
    int status = errno == ENOENT ? 127 : 126;
    struct error error;
    error_set_errno(&error, "run %s", launch->program);
    error_print(&error);
    return status;
}
