#include "client/lib/plan/relocate.h"

#include "base/file_info.h"
#include "base/text.h"
#include "toolchain/arguments.h"
#include "toolchain/family.h"
#include "toolchain/movable.h"

#include <fcntl.h>

/* The slot that holds `folder`, added if need be. 0 if all MAX_SLOTS are taken. */
static size_t slot_for(struct plan *plan, char *folder)
{
    Wire__Context *context = &plan->context;
    for (size_t slot = SLOT_ARGUMENT; slot < context->n_slots; slot++)
        if (!strcmp(context->slots[slot], folder))
            return slot;
    if (context->n_slots == MAX_SLOTS)
        return 0;
    ARENA_PUSH(&plan->arena, context->slots, context->n_slots, folder);
    return context->n_slots - 1;
}

/* Appends a path whose first `folder` bytes may become a slot. */
static void add_path(struct plan *plan, struct buf *out, const char *path, size_t size,
                     size_t folder)
{
    char *value = path_absolute(&plan->arena, plan->context.slots[SLOT_CWD],
                                arena_strndup(&plan->arena, path, folder));
    bool fixed = is_system_path(value) && !(plan->moves_toolkit && is_toolkit_path(value));
    bool movable = plan->relocation != RELOCATE_OFF && *value && !fixed &&
                   (*path == '/' || *plan->context.slots[SLOT_CWD]) &&
                   folder_name_is_movable(value, plan->through_shell);
    size_t slot = movable ? slot_for(plan, value) : 0;
    /* A relative or untidy path keeps its spelling, which messages and __FILE__ would show. Its
     * slot still claims the absolute paths that the compiler derives from it. */
    if (!slot || strlen(value) != folder || memcmp(value, path, folder))
        folder = 0;
    if (folder)
        template_slot(out, slot, false);
    template_quote(out, path + folder, size - folder);
}

/* A path that names a folder becomes a slot. For any other path, its parent folder does. */
static void add_named(struct plan *plan, struct buf *out, const char *path, size_t size)
{
    size_t folder = size;
    while (folder > 1 && path[folder - 1] == '/')
        folder--;
    if (plan->relocation == RELOCATE_OFF ||
        file_stat(AT_FDCWD, arena_strndup(&plan->arena, path, folder), 0).type !=
            FILE_TYPE_FOLDER) {
        const char *slash = memrchr(path, '/', folder);
        folder = slash ? (size_t)(slash - path) : 0;
    }
    add_path(plan, out, path, size, folder);
}

static char *finish(struct plan *plan, struct buf *text)
{
    char *template = arena_strdup(&plan->arena, buf_text(text));
    plan->arena.failed |= text->failed;
    buf_free(text);
    return template;
}

char *relocate_argument(struct plan *plan, const char *argument, const char *previous)
{
    struct buf text = {0};
    size_t done = 0;
    for (struct argument_span span = {0}; argument_next_path(argument, previous, &span);) {
        template_quote(&text, argument + done, span.start - done);
        add_named(plan, &text, argument + span.start, span.size);
        done = span.start + span.size;
    }
    template_quote(&text, argument + done, strlen(argument + done));
    return finish(plan, &text);
}

char *relocate_program(struct plan *plan, const char *path)
{
    struct buf text = {0};
    plan->through_shell = family_named(path_name(path))->words_pass_a_shell;
    size_t folder = path_name(path) - path;
    folder -= folder > 0;
    if (folder >= 4 && !strncmp(path + folder - 4, "/bin", 4))
        folder -= 4;
    add_path(plan, &text, path, strlen(path), folder);
    return finish(plan, &text);
}

char *relocate_variable(struct plan *plan, const char *variable, bool has_paths)
{
    struct buf text = {0};
    size_t name = has_paths ? strcspn(variable, "=") + 1 : strlen(variable);
    template_quote(&text, variable, name);
    for (const char *at = variable + name; *at;) {
        size_t size = strcspn(at, ":");
        if (*at == '/')
            add_named(plan, &text, at, size);
        else
            template_quote(&text, at, size);
        at += size;
        if (*at)
            buf_add(&text, at++, 1);
    }
    return finish(plan, &text);
}

void relocate_add_layout(struct plan *plan)
{
    const Wire__Context *context = &plan->context;
    plan_add_fact(plan, FACT_LAYOUT, "");
    for (size_t outer = SLOT_ARGUMENT; outer < context->n_slots; outer++) {
        size_t size = strlen(context->slots[outer]);
        /* A prefix map compares text, and does not care where a name ends. */
        for (size_t inner = SLOT_ARGUMENT; inner < context->n_slots; inner++)
            if (inner != outer && !strncmp(context->slots[inner], context->slots[outer], size))
                plan_add_fact(plan, FACT_LAYOUT,
                              arena_printf(&plan->arena, "%zu%s=%zu", outer,
                                           context->slots[inner] + size, inner));
    }
}
