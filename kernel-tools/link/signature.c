#include "kernel-tools/link/link.h"

#include "base/text.h"

/* Words that cannot be an argument's name, so that "unsigned long" is not read as having one. */
static const char *const TYPE_WORDS[] = {
    "char",  "short", "int",   "long",     "float",    "double", "signed", "unsigned",    "void",
    "_Bool", "bool",  "const", "volatile", "restrict", "struct", "enum",   "__restrict*", NULL};

static bool argument_parse(struct arena *arena, const char *text, struct argument *argument,
                           struct error *error)
{
    struct strings tokens = {0};
    for (const char *at = text; *(at += strspn(at, " \t"));) {
        size_t size = *at == '*' ? 1 : word_length(at);
        char *token = arena_strndup(arena, at, size);
        if (*at != '*' && !is_identifier(token))
            return fail(error, ERR_INVALID, "argument '%s' is not of the form TYPE NAME", text);
        ARENA_PUSH(arena, tokens.items, tokens.count, token);
        at += size;
    }
    const char *name = tokens.count < 2 ? "" : tokens.items[tokens.count - 1];
    if (!is_identifier(name) || matches_any(name, TYPE_WORDS) || *tokens.items[0] == '*')
        return fail(error, ERR_INVALID, "argument '%s' needs both a type and a name", text);
    *argument = (struct argument){strings_join(arena, tokens.items, tokens.count - 1, " "), name};
    return true;
}

bool signature_parse(struct arena *arena, const char *text, struct signature *signature,
                     struct error *error)
{
    *signature = (struct signature){0};
    if (!text[strspn(text, " \t")])
        return true;
    struct strings parts = strings_split(arena, text, ',');
    if (parts.count > MAX_ARGUMENTS)
        return fail(error, ERR_LIMIT, "more than %d arguments", MAX_ARGUMENTS);
    signature->items = arena_array(arena, parts.count, sizeof *signature->items);
    if (arena->failed)
        return fail_memory(error);
    for (; signature->count < parts.count; signature->count++) {
        struct argument *argument = &signature->items[signature->count];
        if (!argument_parse(arena, trim(parts.items[signature->count]), argument, error))
            return false;
        for (const struct argument *other = signature->items; other < argument; other++)
            if (!strcmp(other->name, argument->name))
                return fail(error, ERR_INVALID, "two arguments are called '%s'", other->name);
    }
    return true;
}
