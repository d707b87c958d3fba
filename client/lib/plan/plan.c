#include "client/lib/plan/plan.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/host.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "client/lib/plan/environment.h"
#include "client/lib/plan/relocate.h"
#include "client/lib/toolchain/arguments.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    SAMPLE_BYTES = 256 * 1024
};

struct plan *plan_new(Wire__Kind kind, struct error *error)
{
    struct plan *plan = malloc(sizeof *plan);
    if (!plan) {
        *error = out_of_memory;
        return NULL;
    }
    *plan = (struct plan){.request = WIRE__REQUEST__INIT,
                          .context = WIRE__CONTEXT__INIT,
                          .label = "",
                          .thread = gettid(),
                          .recache = variable_is_on("KERNCACHE_RECACHE"),
                          .disable = variable_is_on("KERNCACHE_DISABLE"),
                          .require_hit = variable_is_on("KERNCACHE_REQUIRE_HIT")};
    plan->request.kind = kind;
    for (size_t slot = 0; slot < SLOT_ARGUMENT; slot++)
        ARENA_PUSH(&plan->arena, plan->context.slots, plan->context.n_slots, (char *)"");
    if (!plan->arena.failed)
        return plan;
    *error = out_of_memory;
    plan_free(plan);
    return NULL;
}

void plan_free(struct plan *plan)
{
    if (plan)
        arena_free(&plan->arena);
    free(plan);
}

void plan_add_fact(struct plan *plan, const char *name, const char *value)
{
    Wire__Fact *fact = arena_raw(&plan->arena, sizeof *fact);
    if (!fact)
        return;
    wire__fact__init(fact);
    fact->name = arena_strdup(&plan->arena, name);
    fact->value = arena_strdup(&plan->arena, value);
    ARENA_PUSH(&plan->arena, plan->request.facts, plan->request.n_facts, fact);
}

void plan_add_source(struct plan *plan, const char *name, const void *text, size_t size)
{
    struct arena *arena = &plan->arena;
    Wire__Source *source = arena_raw(arena, sizeof *source);
    plan->source_bytes += size;
    if (!source || plan->source_bytes > MAX_SOURCE_BYTES)
        return;
    struct digest digest = digest_of(text, size);
    wire__source__init(source);
    source->name = arena_strdup(arena, name);
    source->digest = bytes_of(arena_copy(arena, &digest, sizeof digest), sizeof digest);
    ARENA_PUSH(arena, plan->request.sources, plan->request.n_sources, source);
    ARENA_PUSH(arena, plan->context.contents, plan->context.n_contents,
               bytes_of(arena_copy(arena, text, size), size));
}

bool plan_add_input(struct plan *plan, const char *path)
{
    int fd = open_to_hash(path);
    if (fd < 0)
        return false;
    /* Of a large file, only the size, the start and the end. */
    struct file_info info = file_stat(fd, "", AT_EMPTY_PATH);
    size_t size = info.size < SAMPLE_BYTES ? info.size : SAMPLE_BYTES, half = size / 2;
    char *sample = info.type == FILE_TYPE_REGULAR ? calloc(1, size + 1) : NULL;
    if (info.type != FILE_TYPE_REGULAR)
        errno = info.type == FILE_TYPE_FOLDER ? EISDIR : EINVAL;
    bool ok = sample && pread(fd, sample, half, 0) >= 0 &&
              pread(fd, sample + half, size - half, (off_t)(info.size - (size - half))) >= 0;
    if (ok) {
        struct fingerprint fingerprint = fingerprint_of(sample, size);
        plan_add_fact(plan, FACT_INPUT,
                      arena_printf(&plan->arena, "%s %ju-%s", path_name(path), (uintmax_t)info.size,
                                   hex(&fingerprint, 8).text));
    }
    free(sample);
    close_fd(&fd);
    return ok;
}

static bool choose_relocation(struct plan *plan, bool records_paths, struct error *error)
{
    const char *setting = getenv("KERNCACHE_RELOCATE");
    uint64_t on = true;
    if (setting && !strcasecmp(setting, "force")) {
        plan->relocation = RELOCATE_FORCE;
        plan_add_fact(plan, FACT_RELOCATE, "force");
        return true;
    }
    if (setting && *setting && !parse_switch(setting, &on, error))
        return fail(error, ERR_INVALID, "KERNCACHE_RELOCATE is '%s', not on, off or force",
                    setting);
    plan->relocation = on && !records_paths ? RELOCATE_ON : RELOCATE_OFF;
    return true;
}

bool plan_prepare(struct plan *plan, char *const *arguments, size_t count, bool detached,
                  struct error *error)
{
    struct arena *arena = &plan->arena;
    bool records_paths = plan->unknown_program, cpu = false, gpu = false;
    struct strings hidden = environment_flags(arena);
    for (size_t i = 0; i < count + hidden.count; i++) {
        const char *argument = i < count ? arguments[i] : hidden.items[i - count];
        records_paths |= argument_records_paths(argument);
        plan->maps_paths |= argument_maps_paths(argument);
        cpu |= argument_wants_native_cpu(argument);
        gpu |= argument_wants_native_gpu(argument, i && i < count ? arguments[i - 1] : "");
    }
    if (!choose_relocation(plan, records_paths, error))
        return false;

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
    if (cpu)
        plan_add_fact(plan, FACT_CPU, host_cpu(arena));
    if (gpu)
        plan_add_fact(plan, FACT_GPU, host_gpus(arena));
    environment_add(plan);
    plan->temporary_folder = arena_strdup(arena, system_temporary_folder());
    return true;
}

void plan_add_template(struct plan *plan, const char *template)
{
    if (plan->arena.failed)
        return;
    Wire__Command *command = plan->request.commands[plan->request.n_commands - 1];
    ARENA_PUSH(&plan->arena, command->argv, command->n_argv, arena_strdup(&plan->arena, template));
}

void plan_start_command(struct plan *plan, const char *program)
{
    Wire__Command *command = arena_raw(&plan->arena, sizeof *command);
    if (!command)
        return;
    wire__command__init(command);
    ARENA_PUSH(&plan->arena, plan->request.commands, plan->request.n_commands, command);
    plan_add_template(plan, relocate_program(plan, program));
}

char *plan_template(struct plan *plan, const char *path)
{
    return relocate_argument(plan, path, "");
}

void plan_add_arguments(struct plan *plan, char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        plan_add_template(plan, relocate_argument(plan, arguments[i], i ? arguments[i - 1] : ""));
}

bool plan_finish(struct plan *plan, struct error *error)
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
