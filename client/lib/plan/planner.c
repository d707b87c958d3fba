#include "client/lib/plan/planner.h"

#include "base/host.h"
#include "base/paths.h"
#include "base/units.h"
#include "client/lib/plan/amd_gpus.h"
#include "client/lib/plan/environment.h"
#include "client/lib/plan/relocate.h"
#include "toolchain/arguments.h"
#include "toolchain/movable.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

bool planner_read_setting(enum relocate_mode *mode, struct error *error)
{
    const char *setting = getenv("KERNCACHE_RELOCATE");
    uint64_t on = true;
    if (setting && !strcasecmp(setting, "force"))
        *mode = RELOCATE_FORCE;
    else if (setting && !strcasecmp(setting, "exact"))
        *mode = RELOCATE_EXACT;
    else if (!setting || !*setting || parse_switch(setting, &on, error))
        *mode = on ? RELOCATE_ON : RELOCATE_OFF;
    else
        return fail(error, ERR_INVALID, "KERNCACHE_RELOCATE is '%s', not on, exact, off or force",
                    setting);
    return true;
}

static bool keep_no_path(char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (argument_records_paths(arguments[i]))
            return false;
    return arguments_are_movable(arguments, count);
}

bool planner_can_move(struct plan *plan, char *const *arguments, size_t count)
{
    struct strings hidden = environment_flags(&plan->arena);
    return !plan->unknown_program && keep_no_path(arguments, count) &&
           keep_no_path(hidden.items, hidden.count);
}

static bool choose_relocation(struct plan *plan, char *const *arguments, size_t count,
                              struct error *error)
{
    enum relocate_mode setting;
    if (!planner_read_setting(&setting, error))
        return false;
    /* A precompiled header leads clang to the files of the tree in which it was made. */
    if (setting == RELOCATE_OFF || plan->records_times)
        plan->relocation = RELOCATE_OFF;
    else if (setting == RELOCATE_FORCE)
        plan->relocation = RELOCATE_FORCE;
    else
        plan->relocation = planner_can_move(plan, arguments, count) ? RELOCATE_ON : RELOCATE_OFF;
    if (plan->relocation == RELOCATE_FORCE)
        plan_add_fact(plan, FACT_RELOCATE, "force");
    return true;
}

bool planner_prepare(struct plan *plan, char *const *arguments, size_t count, bool detached,
                     struct error *error)
{
    struct arena *arena = &plan->arena;
    bool cpu = false, gpu = plan->native_gpu;
    struct strings hidden = environment_flags(arena);
    for (size_t i = 0; i < count + hidden.count; i++) {
        const char *argument = i < count ? arguments[i] : hidden.items[i - count];
        plan->maps_paths |= argument_maps_paths(argument);
        cpu |= argument_wants_native_cpu(argument);
        gpu |= argument_wants_native_gpu(argument, i && i < count ? arguments[i - 1] : "");
    }
    if (!choose_relocation(plan, arguments, count, error))
        return false;
    plan->moves_toolkit &= plan->relocation != RELOCATE_OFF;

    char cwd[PATH_MAX];
    if (!detached && !getcwd(cwd, sizeof cwd))
        return fail_errno(error, "find the working folder");
    if (detached)
        plan_add_fact(plan, FACT_DETACHED, "");
    else
        plan->context.slots[SLOT_CWD] = arena_strdup(arena, cwd);
    if (!detached && plan->relocation == RELOCATE_OFF)
        plan_add_fact(plan, FACT_CWD, cwd);
    struct utsname host;
    plan_add_fact(plan, FACT_ARCH, uname(&host) ? "" : host.machine);
    if (plan->records_times)
        plan_add_fact(plan, FACT_TIMES, "");
    if (cpu)
        plan_add_fact(plan, FACT_CPU, host_cpu(arena));
    if (gpu)
        plan_add_fact(plan, FACT_GPU,
                      arena_printf(arena, "%s%s", host_gpus(arena), amd_gpus(arena)));
    environment_add(plan);
    plan->temporary_folder = arena_strdup(arena, system_temporary_folder());
    return true;
}

void planner_add_template(struct plan *plan, const char *template)
{
    if (plan->arena.failed)
        return;
    Wire__Command *command = plan->request.commands[plan->request.n_commands - 1];
    ARENA_PUSH(&plan->arena, command->argv, command->n_argv, arena_strdup(&plan->arena, template));
}

void planner_start_command(struct plan *plan, const char *program)
{
    Wire__Command *command = arena_raw(&plan->arena, sizeof *command);
    if (!command)
        return;
    wire__command__init(command);
    ARENA_PUSH(&plan->arena, plan->request.commands, plan->request.n_commands, command);
    planner_add_template(plan, relocate_program(plan, program));
}

char *planner_template(struct plan *plan, const char *path)
{
    return relocate_argument(plan, path, "");
}

void planner_add_arguments(struct plan *plan, char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        planner_add_template(plan,
                             relocate_argument(plan, arguments[i], i ? arguments[i - 1] : ""));
}

bool planner_finish(struct plan *plan, struct error *error)
{
    if (plan->maps_paths && plan->relocation == RELOCATE_ON)
        relocate_add_layout(plan);
    if (plan->source_bytes > MAX_SOURCE_BYTES)
        return fail(error, ERR_LIMIT,
                    "sources of %zu bytes are over the limit of %d for sending; "
                    "name them by path",
                    plan->source_bytes, MAX_SOURCE_BYTES);
    if (plan->arena.failed)
        return fail_memory(error);
    return request_check(&plan->request, error);
}
