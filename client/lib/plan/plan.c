#include "client/lib/plan/plan.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
    bool ok = sample && pread(fd, sample, half, 0) >= 0;
    if (ok)
        ok = pread(fd, sample + half, size - half, (off_t)(info.size - (size - half))) >= 0;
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
