#include "client/lib/check/placement.h"

#include "base/host.h"
#include "base/text.h"
#include "proto/aliases.h"
#include "proto/slots.h"

#include <sys/stat.h>
#include <unistd.h>

static mode_t mode_of_new_file(const struct plan *plan, const Wire__Output *output)
{
    mode_t stored = output->mode & 0777;
    if (output->own_mode || plan->unknown_program) /* the latter has FACT_UMASK in its key */
        return stored;
    return (stored & 0100 ? 0777 : 0666) & ~own_umask();
}

static enum placement_way recorded_way(const Wire__Output *output, bool filled)
{
    switch (output->way) {
    case WIRE__OUTPUT__WAY__REPLACES_ANY:
        return PLACEMENT_REPLACE;
    case WIRE__OUTPUT__WAY__REPLACES_FILLED:
        return filled ? PLACEMENT_REPLACE : PLACEMENT_UNSEEN;
    case WIRE__OUTPUT__WAY__REWRITES_ANY:
        return PLACEMENT_REWRITE;
    case WIRE__OUTPUT__WAY__REWRITES_FILLED:
        return filled ? PLACEMENT_REWRITE : PLACEMENT_UNSEEN;
    case WIRE__OUTPUT__WAY__REWRITES_EMPTY:
        return filled ? PLACEMENT_UNSEEN : PLACEMENT_REWRITE;
    default:
        return PLACEMENT_UNSEEN;
    }
}

static struct placement rewrite(const Wire__Output *output, mode_t old_mode)
{
    /* The command may compute the new mode from the old, as `chmod +x` does. */
    if (output->own_mode)
        return (struct placement){.way = old_mode == output->first_mode ? PLACEMENT_REWRITE
                                                                        : PLACEMENT_UNSEEN,
                                  .mode = output->mode & 0777};
    mode_t executable = output->mode & 0100 ? 0111 & ~own_umask() : 0; /* as ld adds it */
    return (struct placement){.way = PLACEMENT_REWRITE, .mode = old_mode | executable};
}

struct placement placement_choose(const struct plan *plan, const Wire__Product *product,
                                  const Wire__Output *output, const char *path)
{
    struct placement placement = {.way = PLACEMENT_CREATE, .mode = mode_of_new_file(plan, output)};
    placement.by_umask = product->rules && !output->own_mode;
    struct stat old;
    if (lstat(path, &old))
        return placement;
    if (!S_ISREG(old.st_mode) || access(path, W_OK))
        return (struct placement){.way = PLACEMENT_REFUSED};
    mode_t old_mode = old.st_mode & 0777;
    placement.way = recorded_way(output, old.st_size > 0);
    if (placement.way == PLACEMENT_REWRITE)
        return rewrite(output, old_mode);
    /* An unknown program may look at the old file's links, and keep its mode, as `sed -i` does. */
    if (placement.way == PLACEMENT_REPLACE && !(plan->unknown_program && old.st_nlink > 1))
        return placement;
    /* Release 0.1 recorded no way. Assemblers and linkers make a new file, and others do not. */
    if (!product->rules && !(output->mode & 0100) && !ends_with(path, ".o") &&
        placement.mode == (0666 & ~own_umask()))
        placement.mode = old_mode;
    bool same_mode = old_mode == placement.mode || !product->rules ||
                     (old_mode == output->first_mode && inherits_acl(path));
    bool same_either_way = old.st_nlink <= 1 && old.st_uid == geteuid() && same_mode;
    placement.way = same_either_way ? PLACEMENT_REPLACE : PLACEMENT_UNSEEN;
    return placement;
}

static bool is_linked_to_input(const char *path, const struct row *rows, const char *const *paths,
                               size_t count)
{
    struct stat output, input;
    if (lstat(path, &output) || output.st_nlink <= 1)
        return false;
    for (size_t i = 0; i < count; i++)
        if (rows[i].kind == ROW_FILE && !stat(paths[i], &input) && input.st_ino == output.st_ino &&
            input.st_dev == output.st_dev)
            return true;
    return false;
}

void check_placement(struct check *check, const struct row *rows, const char *const *paths,
                     size_t count)
{
    const struct plan *plan = check->plan;
    const Wire__Product *product = check->candidate->product;
    if (plan->request.kind != WIRE__KIND__KIND_COMMAND)
        return;
    struct slots slots = {
        .arena = check->arena, .values = plan->context.slots, .count = plan->context.n_slots};
    for (size_t i = 0; i < product->n_outputs && !check->difference; i++) {
        const Wire__Output *output = product->outputs[i];
        const char *path =
            template_expand(&slots, aliases_swap_output(check->arena, &plan->context, output->path,
                                                        ALIAS_TO_ACTUAL));
        if (!path)
            continue;
        enum placement_way way = placement_choose(plan, product, output, path).way;
        if (way == PLACEMENT_REWRITE && is_linked_to_input(path, rows, paths, count))
            check_differ(check, output->name, strlen(output->name), "%s is a link to an input",
                         path);
        else if (way == PLACEMENT_UNSEEN)
            check_differ(check, output->name, strlen(output->name),
                         "%s has other links, another owner or another mode than the build met",
                         path);
    }
}
