#include "runner/manifest/searches.h"

#include "base/text.h"

struct searches {
    struct build *build;
    const char *list;       /* PATH */
    struct strings folders; /* its entries, absolute and tidy */
    const char *program;    /* the command's own, which the client resolved */
};

static bool is_in_folder(const char *path, const char *folder)
{
    const char *rest = path_below(path, folder);
    return rest && *rest && !strchr(rest, '/');
}

/* A search probes or executes. What is opened, such as a header or an interpreter, was named. */
static bool may_be_search(const struct searches *searches, const struct seen *seen)
{
    if (seen->dropped || !(seen->uses & (USE_PROBE | USE_EXEC)) || seen->uses & USES_CHANGING ||
        (seen->target.type != FILE_TYPE_ABSENT && seen->target.type != FILE_TYPE_DENIED &&
         !seen->target.executable) ||
        !strcmp(seen->path, searches->program))
        return false;
    for (size_t i = 0; i < searches->folders.count; i++)
        if (is_in_folder(seen->path, searches->folders.items[i]))
            return true;
    return false;
}

static void add_search(struct searches *searches, struct placer *placer, const char *name,
                       struct rows *rows)
{
    struct build *build = searches->build;
    struct arena *arena = &build->arena;
    /* A wrapper may pass over the first match, which is itself. */
    struct strings found = search_path(arena, searches->list, name, SIZE_MAX);
    size_t needed = found.count ? 1 : 0;
    for (size_t i = 0; i < found.count; i++) {
        found.items[i] = path_absolute(&build->arena, build->cwd, found.items[i]);
        struct seen *seen = trace_find(&build->trace, found.items[i]);
        if (seen) {
            seen->searched = true;
            needed = i + 1;
        }
    }
    for (size_t i = 0; i < needed; i++)
        found.items[i] = placer_template(placer, found.items[i]);
    struct row row = {ROW_SEARCH, .path = name,
                      .value = strings_join(arena, found.items, needed, ":")};
    ARENA_PUSH(arena, rows->items, rows->count, row);
}

/* Whether the build may have looked here for a reason of its own: beside the compiler, or in a
 * folder that the command names. */
static bool has_other_cause(const struct searches *searches, const struct placer *placer,
                            const struct seen *seen)
{
    size_t folder = path_name(seen->path) - seen->path;
    return seen->uses & USE_READ || seen->relative ||
           placer_find(placer, seen->path).slot >= SLOT_ARGUMENT ||
           (!strncmp(seen->path, searches->program, folder) &&
            !strchr(searches->program + folder, '/'));
}

void searches_add_rows(struct build *build, struct placer *placer, struct rows *rows)
{
    struct searches searches = {build, build_variable(build, "PATH")};
    if (!searches.list || !build->trace.seen)
        return;
    searches.program = build->trace.seen->path; /* the first call traced is its execve() */
    searches.folders = strings_split(&build->arena, searches.list, ':');
    for (size_t i = 0; i < searches.folders.count; i++)
        searches.folders.items[i] =
            path_absolute(&build->arena, build->cwd, searches.folders.items[i]);

    struct strings names = {0};
    EACH_SEEN (&build->trace, seen) {
        if (!may_be_search(&searches, seen))
            continue;
        const char *name = path_name(seen->path);
        if (!strings_contain(names.items, names.count, name)) {
            strings_add(&build->arena, &names, name);
            add_search(&searches, placer, name, rows);
        }
        seen->dropped = !seen->target.executable && !has_other_cause(&searches, placer, seen);
    }
}
