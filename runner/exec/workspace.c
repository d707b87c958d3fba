#include "runner/exec/workspace.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool workspace_expand(struct build *build, char *const *templates, size_t count,
                      struct strings *out, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        char *text = template_expand(&build->slots, templates[i]);
        if (text)
            ARENA_PUSH(&build->arena, out->items, out->count, text);
        if (build->arena.failed)
            return fail_memory(error);
        if (!text)
            return fail(error, ERR_PROTOCOL, "the template '%s' is malformed", templates[i]);
    }
    return true;
}

static bool write_source(struct build *build, const Wire__Source *source, bytes_t content,
                         struct error *error)
{
    struct digest digest = digest_of(content.data, content.len);
    if (!digest_equal(&digest, source->digest.data))
        return fail(error, ERR_PROTOCOL, "the source '%s' does not match its digest", source->name);
    char *path = arena_printf(&build->arena, "%s/src/%s", build->work, source->name);
    char *folder = arena_strndup(&build->arena, path, path_name(path) - path);
    if (!make_folders(folder, 0700, error))
        return false;
    return write_file(path, content.data, content.len, 0600, error);
}

static bool make_work_folder(struct build *build, struct error *error)
{
    char path[PATH_MAX];
    const char *parent = build->run->work_parent;
    if (!make_folders(parent, 0700, error))
        return false;
    if (!realpath(parent, path))
        return fail_errno(error, "%s", parent);
    char *work =
        arena_printf(&build->arena, "%s/" WORK_PREFIX "%d-XXXXXX", path[1] ? path : "", getpid());
    if (!mkdtemp(work))
        return fail_errno(error, "create a folder in %s", parent);
    build->work = work;
    build->slots.values[SLOT_WORK] = work;
    static const char *const parts[] = {"src", "out", "tmp"};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!make_folders(arena_printf(&build->arena, "%s/%s", work, parts[i]), 0700, error))
            return false;
    return true;
}

static bool make_environment(struct build *build, struct error *error)
{
    static const char *const set_above[] = {"TMPDIR=*", "CCACHE_DISABLE=*", NESTED_MARKER "=*",
                                            NULL};
    struct arena *arena = &build->arena;
    struct strings *list = &build->environment;
    strings_add(arena, list, arena_printf(arena, "TMPDIR=%s/tmp", build->work));
    strings_add(arena, list, "CCACHE_DISABLE=1");
    strings_add(arena, list, NESTED_MARKER "=1");
    if (!workspace_expand(build, build->request->environment, build->request->n_environment, list,
                          error))
        return false;
    /* shared_build_begin() has replaced these for a shared build. */
    const Wire__Context *context = build->run->context;
    for (size_t i = 0; i < context->n_environment; i++)
        if (!matches_any(context->environment[i], set_above))
            strings_add(arena, list, context->environment[i]);
    return true;
}

/* __TIMESTAMP__ shows the time of standard input, which the command reads from a copy. */
static void copy_input_time(const char *copy)
{
    struct stat status;
    if (!fstat(STDIN_FILENO, &status))
        utimensat(AT_FDCWD, copy, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
}

bool workspace_create(struct build *build, struct error *error)
{
    const Wire__Context *context = build->run->context;
    struct arena *arena = &build->arena;
    build->slots =
        (struct slots){.arena = arena, .values = context->slots, .count = context->n_slots};
    if (!make_work_folder(build, error))
        return false;
    for (size_t i = 0; i < build->request->n_sources; i++)
        if (!write_source(build, build->request->sources[i], context->contents[i], error))
            return false;

    if (request_fact(build->request, FACT_DETACHED)) {
        build->cwd = arena_printf(arena, "%s/src", build->work);
        context->slots[SLOT_CWD] = "";
    } else {
        build->cwd = slot_value(&build->slots, SLOT_CWD, true);
    }
    const char *input = request_fact(build->request, FACT_STDIN);
    if (input && !is_plain_path(input))
        return fail(error, ERR_PROTOCOL, "standard input names no sent source");
    if (input)
        build->input = arena_printf(arena, "%s/src/%s", build->work, input);
    else if (!build->run->foreground)
        build->input = "/dev/null";
    if (input && build->run->foreground)
        copy_input_time(build->input);
    if (!make_environment(build, error))
        return false;
    if (arena->failed)
        return fail_memory(error);
    return true;
}

void workspace_remove(struct build *build)
{
    struct error ignored;
    if (build->work)
        remove_tree(build->work, &ignored);
}
