#include "client/lib/check/check_variables.h"

#include "base/text.h"
#include "proto/variables.h"

bool row_is_about_variables(const struct row *row)
{
    return row->kind == ROW_HOST && (*row->path == '$' || !strcmp(row->path, VARIABLES_ALL));
}

/* The name of a variable that counts and has no row, or NULL. */
static const char *find_added(struct check *check, struct strings recorded)
{
    const Wire__Context *context = &check->plan->context;
    for (size_t i = 0; i < context->n_environment; i++) {
        const char *variable = context->environment[i];
        char *path = arena_printf(check->arena, "$%.*s", (int)strcspn(variable, "="), variable);
        if (variable_counts(context, variable) &&
            !strings_contain(recorded.items, recorded.count, path))
            return path + 1;
    }
    return NULL;
}

void check_variables(struct check *check, const struct row *row)
{
    const Wire__Context *context = &check->plan->context;
    struct hex current = variables_digest(context, row->path);
    if (starts_with(current.text, row->value))
        return;

    /* Callers can share a build only if they agree in every variable that this entry depends on. */
    struct strings recorded = {0};
    struct buf values = {0};
    struct manifest_reader reader;
    manifest_open(&reader, check->candidate->product);
    for (struct row other; manifest_next(&reader, &other);) {
        if (!row_is_about_variables(&other))
            continue;
        strings_add(check->arena, &recorded, other.path);
        buf_puts(&values, variables_digest(context, other.path).text);
    }
    const char *name = *row->path == '$' ? row->path + 1 : find_added(check, recorded);
    const char *change = "changed";
    if (*row->path != '$' || !strcmp(row->value, VARIABLE_UNSET))
        change = "is set, and was not for the entry";
    else if (!strcmp(current.text, VARIABLE_UNSET))
        change = "is not set, and was for the entry";
    if (name)
        check_differ(check, values.data, values.size, "the variable %s %s", name, change);
    else
        check_differ(check, values.data, values.size, "a variable that a wrapper can read changed");
    buf_free(&values);
}
