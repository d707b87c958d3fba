#include "daemon/runner/shared.h"

#include "daemon/runner/sandbox.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

static bool is_toolchain(const Wire__Run *run, const char *path, struct error *error)
{
    return path && *path == '/'
               ? sandbox_is_roots(path, error)
               : fail(error, ERR_DENIED, "%s names a folder or program by no whole path",
                      run->request->name);
}

/* Each client repeats the build's searches with its own PATH, and rejects a different answer. */
static char *path_for(struct arena *arena, const char *program)
{
    static const char *const usual[] = {"/usr/local/bin", "/usr/bin", "/bin", NULL};
    char *folder = arena_strndup(arena, program, path_name(program) - program - 1);
    return matches_any(folder, usual) ? "PATH=" SYSTEM_PATH
                                      : arena_printf(arena, "PATH=%s:" SYSTEM_PATH, folder);
}

bool shared_begin(struct build *build, Wire__Run *run, struct error *error)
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
        if (!is_toolchain(run, context->slots[slot], error))
            return false;
    struct slots slots = {&build->arena, context->slots, context->n_slots};
    for (size_t i = 0; i < request->n_commands; i++) {
        const char *program = template_expand(&slots, request->commands[i]->argv[0]);
        if (!is_toolchain(run, program, error))
            return false;
        environment[0] = path_for(&build->arena, program);
    }
    context->environment = environment;
    context->n_environment = COUNT(environment);

    const char *work = run->work_parent;
    run->work_parent = SANDBOX_WORK;
    return make_folders(work, 0700, error) &&
           sandbox_enter(work, run->sandbox, run->n_sandbox, error);
}

void shared_tie(struct build *build, struct placer *placer)
{
    /* Relocation guesses which slot a path came from, and a caller could choose slots that make it
     * guess wrong. */
    for (size_t slot = SLOT_ARGUMENT; slot < build->slots.count; slot++) {
        const char *value = slot_value(&build->slots, slot, false);
        placer_scan_output(placer, value, strlen(value));
    }
    EACH_SEEN (&build->trace, seen)
        if (seen->uses & USES_CHANGING) /* which failed here, but might not for the caller */
            trace_give_up(&build->trace, REASON_SIDE_EFFECT, "the build wrote to %s", seen->path);
}

bool shared_check(const struct build *build, struct error *error)
{
    return !build->trace.uncached ||
           fail(error, ERR_DENIED, "it cannot be shared: %s", build->trace.detail);
}
