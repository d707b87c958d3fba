#include "proto/aliases.h"

#include "base/text.h"

static const char *old_name(const Wire__Alias *alias, enum alias_direction direction)
{
    return direction == ALIAS_TO_KEYED ? alias->actual : alias->keyed;
}

static const char *new_name(const Wire__Alias *alias, enum alias_direction direction)
{
    return direction == ALIAS_TO_KEYED ? alias->keyed : alias->actual;
}

const Wire__Alias *aliases_output(const Wire__Context *context)
{
    for (size_t i = 0; i < context->n_aliases; i++)
        if (context->aliases[i]->output)
            return context->aliases[i];
    return NULL;
}

char *aliases_swap_stems(struct arena *arena, const Wire__Context *context, const char *text,
                         enum alias_direction direction)
{
    for (size_t i = 0; i < context->n_aliases; i++) {
        const Wire__Alias *alias = context->aliases[i];
        const char *old = old_name(alias, direction);
        const char *found = alias->output ? NULL : strstr(text, old);
        if (found)
            text = arena_printf(arena, "%.*s%s%s", (int)(found - text), text,
                                new_name(alias, direction), found + strlen(old));
    }
    return (char *)text;
}

static char *swap_end(struct arena *arena, const Wire__Alias *alias, const char *text,
                      enum alias_direction direction)
{
    const char *old = old_name(alias, direction);
    if (!ends_with(text, old))
        return (char *)text;
    return arena_printf(arena, "%.*s%s", (int)(strlen(text) - strlen(old)), text,
                        new_name(alias, direction));
}

char *aliases_swap_output(struct arena *arena, const Wire__Context *context, const char *text,
                          enum alias_direction direction)
{
    const Wire__Alias *alias = aliases_output(context);
    if (!alias)
        return aliases_swap_stems(arena, context, text, direction);
    if (strcmp(path_name(text), old_name(alias, direction)))
        return (char *)text;
    return swap_end(arena, alias, text, direction);
}

void aliases_swap_request(struct arena *arena, const Wire__Context *context, Wire__Request *request,
                          enum alias_direction direction)
{
    if (!context->n_aliases)
        return;
    Wire__Command *command = request->commands[0];
    const Wire__Alias *output = aliases_output(context);
    if (output) {
        char **word = &command->argv[output->argument];
        *word = swap_end(arena, output, *word, direction);
        return;
    }
    for (size_t i = 0; i < command->n_argv; i++)
        command->argv[i] = aliases_swap_stems(arena, context, command->argv[i], direction);
    for (size_t i = 0; i < request->n_facts; i++)
        request->facts[i]->value =
            aliases_swap_stems(arena, context, request->facts[i]->value, direction);
}
