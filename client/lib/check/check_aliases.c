#include "client/lib/check/check_aliases.h"

#include "base/text.h"
#include "proto/aliases.h"

static bool is_renamed(const Wire__Alias *alias)
{
    return alias && strcmp(alias->actual, alias->keyed);
}

static const Wire__Alias *find_alias(const Wire__Context *context, const char *keyed)
{
    for (size_t i = 0; i < context->n_aliases; i++)
        if (!strcmp(context->aliases[i]->keyed, keyed))
            return context->aliases[i];
    return NULL;
}

static void differ_by_name(struct check *check, const char *recorded, const char *actual)
{
    check_differ(check, actual, strlen(actual), "the entry is tied to the name %s, not %s",
                 recorded, actual);
}

bool row_is_about_alias(const struct row *row)
{
    return row->kind == ROW_HOST && *row->path == *ALIAS_MARK;
}

void check_alias_row(struct check *check, struct alias_check *aliases, const struct row *row)
{
    const char *keyed = row->path + strlen(ALIAS_MARK);
    const Wire__Alias *alias = find_alias(&check->plan->context, keyed);
    const char *actual = alias ? alias->actual : keyed;
    bool any = !strcmp(row->value, ALIAS_ANY);
    if (!any && strcmp(row->value, actual))
        differ_by_name(check, row->value, actual);
    aliases->served += is_renamed(alias);
    aliases->any_output |= any && alias && alias->output;
}

void check_aliases(struct check *check, const struct alias_check *aliases, const char *const *paths,
                   size_t count)
{
    const Wire__Context *context = &check->plan->context;
    size_t renamed = 0;
    for (size_t i = 0; i < context->n_aliases && !check->difference; i++) {
        const Wire__Alias *alias = context->aliases[i];
        renamed += is_renamed(alias);
        if (renamed > aliases->served)
            differ_by_name(check, alias->keyed, alias->actual);
    }
    /* A compiler refuses to write to its input, or finds its own output where it seeks a header. */
    const Wire__Alias *output = aliases_output(context);
    if (!aliases->any_output || !is_renamed(output))
        return;
    const char *name = output->actual;
    for (size_t i = 0; i < count && !check->difference; i++)
        if (!strcmp(path_name(paths[i]), name))
            check_differ(check, name, strlen(name), "the output has the name of %s", paths[i]);
}
