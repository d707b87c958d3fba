#include "client/lib/check/legacy.h"

#include "base/files.h"
#include "base/text.h"
#include "client/lib/check/legacy_paths.h"
#include "legacy/marks.h"
#include "proto/manifest.h"
#include "proto/variables.h"
#include "toolchain/family.h"
#include "toolchain/program_role.h"

#include <elf.h>
#include <unistd.h>

/* The daemon applies legacy_mark() too, unless it is of release 0.1 itself. */
static const char *is_marked(struct check *check)
{
    return legacy_mark(&check->plan->request, check->candidate->product);
}

/* GNU as and ld write the ELF header last. So a file that another process was still writing when
 * the daemon copied it starts with zeros. */
static const char *has_unfinished_object(struct check *check)
{
    const Wire__Product *product = check->candidate->product;
    if (check->plan->request.kind != WIRE__KIND__KIND_COMMAND)
        return NULL;
    for (size_t i = 0; i < product->n_outputs; i++) {
        const char *name = product->outputs[i]->name;
        char path[PATH_MAX];
        if (!ends_with(name, ".o") && !ends_with(name, ".so"))
            continue;
        if (!path_format(path, "%s/%s", check->candidate->folder, name))
            continue;
        unsigned char start[EI_NIDENT];
        int fd = open_to_hash(path);
        bool whole = fd >= 0 && read(fd, start, sizeof start) == sizeof start;
        close_fd(&fd);
        if (whole && sodium_is_zero(start, sizeof start))
            return "it has an object file without a header";
    }
    return NULL;
}

/* Whether the row is of a program that may have run. Libraries are often executable too. */
static bool may_be_program(const struct row *row)
{
    const char *name = path_name(row->path), *extension = strrchr(name, '.');
    if (row->kind != ROW_FILE || !(row->flags & ROW_EXECUTABLE) || strstr(name, ".so"))
        return false;
    return !extension || !(family_any_lists(LIST_SOURCE_EXTENSIONS, extension) ||
                           matches_any(extension, WORDS(".h", ".hpp", ".cuh", ".o", ".a")));
}

/* A wrapper or a plugin got only the variables that real compilers read. Any other command got all
 * of them, and a rank's were in its key. */
static const char *lost_variables(struct check *check)
{
    const Wire__Request *request = &check->plan->request;
    const Wire__Context *context = &check->plan->context;
    if (request_fact(request, FACT_OPAQUE)) {
        for (size_t i = 0; check->plan->shared_by_ranks && i < context->n_environment; i++)
            if (variable_is_identity(context->environment[i]))
                return "was built without this job's variables";
        return NULL;
    }
    for (size_t i = 0; i < request->n_commands; i++)
        for (size_t j = 0; j < request->commands[i]->n_argv; j++)
            if (argument_names_plugin(request->commands[i]->argv[j]))
                return "its plugin did not get all variables";
    struct slots slots = {
        .arena = check->arena, .values = context->slots, .count = context->n_slots};
    struct manifest_reader reader;
    manifest_open(&reader, check->candidate->product);
    for (struct row row; manifest_next(&reader, &row);) {
        char path[PATH_MAX];
        if (!may_be_program(&row))
            continue;
        const char *folder = row.slot == SLOT_NONE ? "" : slot_value(&slots, row.slot, false);
        if (path_format(path, "%s/%s", folder, row.path) && program_is_wrapper(path))
            return "its wrapper did not get all variables";
    }
    return NULL;
}

void check_legacy(struct check *check)
{
    /* Each returns why the entry is refused, or NULL. */
    static const char *(*const marks[])(struct check *) = {
        is_marked,
        has_unfinished_object,
        legacy_paths_mark,
        lost_variables,
    };
    if (!legacy_recorded(&check->plan->request, check->candidate->product))
        return;
    for (size_t i = 0; i < COUNT(marks) && !check->difference; i++) {
        const char *mark = marks[i](check);
        if (mark)
            check_differ(check, mark, strlen(mark), "the entry is from release 0.1, and %s", mark);
    }
}
