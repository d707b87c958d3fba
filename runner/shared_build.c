#include "runner/shared_build.h"

#include "base/text.h"
#include "runner/sandbox/sandbox.h"

#include <unistd.h>

enum {
    MOST_FOLDERS = 32
};

static bool check_toolchain_path(const Wire__Run *run, const char *path, struct error *error)
{
    if (!path || *path != '/')
        return fail(error, ERR_DENIED, "%s names a folder or program by no whole path",
                    run->request->name);
    return sandbox_only_root_can_change(path, error);
}

static bool is_tool_folder(const Wire__Run *run, const char *folder)
{
    bool in_sandbox = !strcmp(folder, "/bin") || !strcmp(folder, "/sbin");
    for (size_t i = 0; i < run->n_sandbox; i++)
        in_sandbox |= path_below(folder, run->sandbox[i]) != NULL;
    struct error ignored;
    return in_sandbox && (ends_with(folder, "/bin") || ends_with(folder, "/sbin")) &&
           is_plain_path(folder + 1) && !access(folder, X_OK) &&
           sandbox_only_root_can_change(folder, &ignored);
}

/* Each client repeats the build's searches with its own PATH, and rejects a different answer. So
 * the caller may choose among the tool folders that only root can change. /usr/bin and /bin always
 * follow, because a search of an empty PATH would leave no trace. */
static char *shared_path(struct arena *arena, const Wire__Run *run)
{
    const char *given =
        environment_value(run->context->environment, run->context->n_environment, "PATH");
    struct strings folders = strings_split(arena, given ? given : "", ':'), kept = {0};
    for (size_t i = 0; i < folders.count && kept.count < MOST_FOLDERS; i++)
        if (is_tool_folder(run, folders.items[i]))
            strings_add(arena, &kept, folders.items[i]);
    strings_add(arena, &kept, "/usr/bin:/bin");
    return arena_printf(arena, "PATH=%s", strings_join(arena, kept.items, kept.count, ":"));
}

bool shared_build_begin(struct build *build, Wire__Run *run, struct error *error)
{
    static char *environment[] = {NULL, "HOME=" SANDBOX_HOME};
    const Wire__Request *request = run->request;
    Wire__Context *context = run->context;
    if (request->kind != WIRE__KIND__KIND_MODULE || !request_fact(request, FACT_DETACHED) ||
        run->foreground || run->untraced)
        return fail(error, ERR_PROTOCOL, "only a module of sent sources builds in the sandbox");
    context->slots[SLOT_CWD] = context->slots[SLOT_WORK] = "";
    context->slots[SLOT_HOME] = SANDBOX_HOME;
    for (size_t slot = SLOT_ARGUMENT; slot < context->n_slots; slot++)
        if (!check_toolchain_path(run, context->slots[slot], error))
            return false;
    struct slots slots = {
        .arena = &build->arena, .values = context->slots, .count = context->n_slots};
    for (size_t i = 0; i < request->n_commands; i++)
        if (!check_toolchain_path(run, template_expand(&slots, request->commands[i]->argv[0]),
                                  error))
            return false;
    environment[0] = shared_path(&build->arena, run);
    context->environment = environment;
    context->n_environment = COUNT(environment);

    run->work_parent = SANDBOX_WORK;
    return sandbox_enter(run->sandbox, run->n_sandbox, error);
}

void shared_build_tie(struct build *build, struct relocation *relocation)
{
    /* Relocation guesses which slot a path came from, and a caller could choose slots that make the
     * guess wrong. */
    for (size_t slot = SLOT_ARGUMENT; slot < build->slots.count; slot++) {
        const char *value = slot_value(&build->slots, slot, false);
        relocation_scan_output(relocation, value, strlen(value));
    }
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced->uses & USES_CHANGING) /* denied in the sandbox, but maybe not to the caller */
            trace_mark_uncached(&build->trace, REASON_SIDE_EFFECT, "the build wrote to %s",
                                traced->path);
}

bool shared_build_check(const struct build *build, struct error *error)
{
    if (build->trace.uncached)
        return fail(error, ERR_DENIED, "it cannot be shared: %s", build->trace.detail);
    if (build->variables.all)
        return fail(error, ERR_DENIED, "it cannot be shared: %s may read any variable",
                    build->wrapper);
    return true;
}
