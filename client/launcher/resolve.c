#include "client/launcher/resolve.h"

#include "base/file_info.h"
#include "base/paths.h"
#include "base/text.h"
#include "toolchain/program.h"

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
    struct strings folders = strings_split(arena, program_search_path(), ':'), kept = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!program_is_launcher(arena_printf(arena, "%s/%s", folders.items[i], path_name(link))))
            strings_add(arena, &kept, folders.items[i]);
    setenv("PATH", strings_join(arena, kept.items, kept.count, ":"), true);
}

static char *find_behind_link(struct launch *launch)
{
    /* argv[0] may be a bare name. AT_EXECFN is the path that was executed. */
    const char *link = (const char *)getauxval(AT_EXECFN);
    if (!link || strcmp(path_name(link), path_name(launch->argv[0])))
        return program_find(&launch->arena, path_name(launch->argv[0]));
    break_loop(&launch->arena, link);
    return program_behind(&launch->arena, link);
}

/* A second cache would only hide the compiler's work from the trace. */
static bool starts_with_cache(const struct launch *launch)
{
    static const char *const caches[] = {LAUNCHER_NAME, "ccache", "sccache", NULL};
    return launch->count > 1 && matches_any(path_name(launch->argv[0]), caches) &&
           family_named(path_name(launch->argv[1])) != &family_unknown;
}

static const struct compiler_family *family_of(const char *program)
{
    const char *name = path_name(program);
    const struct compiler_family *named = family_named(name);
    bool generic = named->name_is_generic && named->name_is_generic(name);
    char real[PATH_MAX];
    if ((named != &family_unknown && !generic) || !realpath(program, real))
        return named;
    const struct compiler_family *target = family_named(path_name(real));
    return target->known_behind_links ? target : named;
}

bool resolve_compiler(struct launch *launch, struct error *error)
{
    bool through_link = launch->start == START_LINK;
    while (starts_with_cache(launch)) {
        launch->argv++;
        launch->count--;
        through_link = false;
    }
    const char *name = launch->caught ? launch->caught : launch->argv[0];
    launch->program = through_link ? find_behind_link(launch) : program_find(&launch->arena, name);
    if (launch->program) {
        launch->family = family_of(launch->program);
        /* gcc finds its own files from argv[0], which therefore must not lead to one of the
         * launcher's links. */
        if (through_link || (strchr(name, '/') && program_is_launcher(name)))
            launch->argv[0] = launch->program;
        return true;
    }
    if (through_link || (strchr(name, '/') && program_is_launcher(name)))
        return fail(error, ERR_INVALID, "the compiler behind the link %s was not found", name);
    return fail(error, ERR_INVALID, "'%s' %s", name,
                strchr(name, '/') ? program_path_problem(name)
                                  : "is neither a command nor a program in PATH");
}

int resolve_run_unchanged(struct launch *launch)
{
    if (getenv("PATH"))
        setenv("PATH", program_compiler_path(&launch->arena), true);
    struct strings first = search_path(&launch->arena, program_search_path(), launch->argv[0], 1);
    if (first.count && program_is_launcher(first.items[0]))
        launch->argv[0] = launch->program;
    if (launch->family != &family_unknown)
        setenv(NESTED_MARKER, getenv(NESTED_MARKER) ? NESTED_TWICE : "1", true);
    /* By the name as typed, which a script sees as $0. execvp() gives a script without #! to the
     * shell. */
    execvp(launch->caught ? launch->program : launch->argv[0], launch->argv);
    int status = errno == ENOENT ? 127 : 126;
    struct error error;
    error_set_errno(&error, "run %s", launch->program);
    error_print(&error);
    return status;
}
