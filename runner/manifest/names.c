#include "runner/manifest/names.h"

#include "base/text.h"
#include "proto/aliases.h"
#include "runner/manifest/hidden_paths.h"
#include "runner/manifest/map_file.h"
#include "runner/trace/changes.h"
#include "toolchain/binary_format.h"

#include <ctype.h>

/* A linker keeps one string as the end of another, so only the end of the name must be clear. */
static bool has_name(const char *bytes, size_t size, const char *name)
{
    const char *end = size ? bytes + size : bytes;
    for (const char *at = bytes; at < end; at++) {
        at = memmem(at, end - at, name, strlen(name));
        if (!at)
            break;
        const char *after = at + strlen(name);
        if (after == end || !(isalnum((unsigned char)*after) || *after == '_'))
            return true;
    }
    return false;
}

/* A linker names the base version of a library after the output, for one. */
static bool output_may_have(int fd, const char *name)
{
    size_t size;
    char *bytes = map_file(fd, &size);
    if (!bytes)
        return true;
    bool packed =
        binary_starts(bytes, size) && binary_inspect(bytes, size, NULL, NULL) != BINARY_PLAIN;
    bool found = packed || has_name(bytes, size, name);
    if (size)
        munmap(bytes, size);
    return found;
}

static bool is_in_rows(const struct row_list *rows, const char *name)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind >= ROW_ABSENT && !strcmp(path_name(rows->items[i].path), name))
            return true;
    return false;
}

/* A search for a header or a library that met the output has left no row. */
static bool was_sought(const struct build *build, const char *name)
{
    EACH_TRACED_PATH (&build->trace, traced)
        if (!strcmp(path_name(traced->path), name) &&
            (traced->uses & USE_READ || (traced->changed && traced->changed->read_back)))
            return true;
    return false;
}

static bool output_name_matters(const struct build *build, const struct relocation *relocation,
                                const Wire__Alias *alias, const struct row_list *rows)
{
    const char *name = alias->actual;
    if (build->product.n_outputs != 1 || strcmp(path_name(build->product.outputs[0]->path), name))
        return true;
    if (was_sought(build, name) || relocation_reach(relocation) & TIE_OUTPUTS)
        return true;
    if (hidden_paths_in_steps(build) || is_in_rows(rows, name) || is_in_rows(rows, alias->keyed))
        return true;
    return has_name(build->printed.text.data, build->printed.text.size, name) ||
           has_name(build->diagnostics.text.data, build->diagnostics.text.size, name) ||
           output_may_have(build->outputs.fds[0], name);
}

/* Whatever ties a generated file to its folder may have used the rest of its path too. */
static bool stem_matters(struct build *build, const struct relocation *relocation,
                         const Wire__Alias *alias)
{
    if (request_fact(build->request, FACT_RELOCATE))
        return false;
    const char *word = build->request->commands[0]->argv[alias->argument];
    const char *path = template_expand(&build->slots, word);
    return !path || relocation_is_tied(relocation, path) ||
           relocation_reach(relocation) & (TIE_SOURCES | TIE_OUTPUTS);
}

/* Clients of release 0.1 ask only for the keyed name. They reject a ROW_HOST that they do not know,
 * and do not see a condition. */
static void add_row(struct build *build, const Wire__Alias *alias, bool matters,
                    struct row_list *rows)
{
    if (matters && !strcmp(alias->actual, alias->keyed))
        return;
    struct row row = {.kind = ROW_HOST,
                      .path = arena_printf(&build->arena, ALIAS_MARK "%s", alias->keyed),
                      .value = matters ? alias->actual : ALIAS_ANY,
                      .condition = !matters};
    ARENA_PUSH(&build->arena, rows->items, rows->count, row);
}

static void rename_output(struct build *build, Wire__Output *output)
{
    const Wire__Context *context = build->run->context;
    char *keyed = aliases_swap_output(&build->arena, context, output->path, ALIAS_TO_KEYED);
    if (strcmp(aliases_swap_output(&build->arena, context, keyed, ALIAS_TO_ACTUAL), output->path))
        trace_mark_uncached(&build->trace, REASON_UNSUPPORTED,
                            "%s is the usual name of another output", path_name(output->path));
    output->path = keyed;
}

void names_add_rows(struct build *build, const struct relocation *relocation, struct row_list *rows)
{
    const Wire__Context *context = build->run->context;
    if (!context->n_aliases || build->status)
        return;
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].path =
            aliases_swap_stems(&build->arena, context, rows->items[i].path, ALIAS_TO_KEYED);
    for (size_t i = 0; i < context->n_aliases; i++) {
        const Wire__Alias *alias = context->aliases[i];
        bool matters = alias->output ? output_name_matters(build, relocation, alias, rows)
                                     : stem_matters(build, relocation, alias);
        add_row(build, alias, matters, rows);
    }
    for (size_t i = 0; i < build->product.n_outputs; i++)
        rename_output(build, build->product.outputs[i]);
}
