#include "runner/manifest/searches.h"

#include "base/text.h"

/* A program that has its ROW_SEARCH. */
struct searched_name {
    UT_hash_handle hh;
};

struct search_context {
    struct build *build;
    const char *path_variable;
    struct strings folders; /* PATH's entries, absolute and tidy */
    const char *program;    /* the command's program, which the client resolved */
};

static bool is_in_folder(const char *path, const char *folder)
{
    const char *subpath = path_below(path, folder);
    return subpath && *subpath && !strchr(subpath, '/');
}

/* A search probes or executes. A file that is only opened, such as a header, was not searched for.
 */
static bool may_be_search(const struct search_context *searches, const struct traced_path *traced)
{
    if (traced->dropped || !(traced->uses & (USE_PROBE | USE_EXEC)) ||
        traced->uses & USES_CHANGING ||
        (traced->target.type != FILE_TYPE_ABSENT && traced->target.type != FILE_TYPE_DENIED &&
         !traced->target.executable) ||
        !strcmp(traced->path, searches->program))
        return false;
    for (size_t i = 0; i < searches->folders.count; i++)
        if (is_in_folder(traced->path, searches->folders.items[i]))
            return true;
    return false;
}

static void add_search(struct search_context *searches, struct relocation *relocation,
                       const char *name, struct row_list *rows)
{
    struct build *build = searches->build;
    struct arena *arena = &build->arena;
    /* A wrapper may pass over the first match, which is the wrapper itself. */
    struct strings found = search_path(arena, searches->path_variable, name, SIZE_MAX);
    size_t needed = found.count ? 1 : 0;
    for (size_t i = 0; i < found.count; i++) {
        found.items[i] = path_absolute(&build->arena, build->cwd, found.items[i]);
        struct traced_path *traced = trace_find(&build->trace, found.items[i]);
        if (traced) {
            traced->searched = true;
            needed = i + 1;
        }
    }
    for (size_t i = 0; i < needed; i++)
        found.items[i] = relocation_template(relocation, found.items[i]);
    struct row row = {
        .kind = ROW_SEARCH, .path = name, .value = strings_join(arena, found.items, needed, ":")};
    ARENA_PUSH(arena, rows->items, rows->count, row);
}

/* Whether the build may have probed the path apart from a search: beside the compiler, or in a
 * folder that the command names. */
static bool has_other_cause(const struct search_context *searches,
                            const struct relocation *relocation, const struct traced_path *traced)
{
    size_t folder = path_name(traced->path) - traced->path;
    return traced->uses & USE_READ || traced->relative ||
           relocation_find(relocation, traced->path).slot >= SLOT_ARGUMENT ||
           (!strncmp(traced->path, searches->program, folder) &&
            !strchr(searches->program + folder, '/'));
}

void searches_add_rows(struct build *build, struct relocation *relocation, struct row_list *rows)
{
    struct search_context searches = {.build = build,
                                      .path_variable = build_variable(build, "PATH")};
    if (!searches.path_variable || !build->trace.paths)
        return;
    searches.program =
        build->trace.paths->path; /* the first call traced is the program's execve() */
    searches.folders = strings_split(&build->arena, searches.path_variable, ':');
    for (size_t i = 0; i < searches.folders.count; i++)
        searches.folders.items[i] =
            path_absolute(&build->arena, build->cwd, searches.folders.items[i]);

    struct searched_name *names = NULL;
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!may_be_search(&searches, traced))
            continue;
        const char *name = path_name(traced->path);
        struct searched_name *known;
        HASH_FIND_STR(names, name, known);
        if (!known) {
            known = arena_alloc(&build->arena, sizeof *known);
            if (!known)
                break;
            HASH_ADD_KEYPTR(hh, names, name, strlen(name), known);
            add_search(&searches, relocation, name, rows);
        }
        traced->dropped =
            !traced->target.executable && !has_other_cause(&searches, relocation, traced);
    }
    HASH_CLEAR(hh, names);
}
