#include "kernel-tools/link/link.h"

#include "base/text.h"

/* Words that cannot be an argument's name, so that "unsigned long" is not read as having one.
 * "bool" is a free name up to C17, and so a kernel's parameter may have it. */
static const char *const TYPE_WORDS[] = {
    "char",  "short", "int",      "long",     "float",  "double", "signed",      "unsigned", "void",
    "_Bool", "const", "volatile", "restrict", "struct", "enum",   "__restrict*", NULL};
static const char *const QUALIFIERS[] = {"const", "volatile", "const volatile", NULL};

static size_t name_length(const char *text)
{
    size_t size = word_length(text);
    while ((unsigned char)text[size] >= 0x80)
        size += 1 + word_length(text + size + 1);
    return size;
}

bool is_c_name(struct arena *arena, const char *text)
{
    if (is_identifier(text))
        return true;
    if (!*text || (*text >= '0' && *text <= '9') || text[name_length(text)])
        return false;
    /* Escaping lengthens what is not UTF-8, and characters that hide or reorder code. */
    struct buf escaped = {0};
    text_escape(&escaped, text);
    bool plain = escaped.size == strlen(text);
    arena->failed |= escaped.failed;
    buf_free(&escaped);
    return plain;
}

static bool argument_parse(struct arena *arena, const char *text, struct argument *argument,
                           struct error *error)
{
    struct strings tokens = {0};
    for (const char *at = text; *(at += strspn(at, " \t"));) {
        size_t size = *at == '*' ? 1 : name_length(at);
        char *token = arena_strndup(arena, at, size);
        if (*at != '*' && !is_c_name(arena, token))
            return fail(error, ERR_INVALID, "argument '%s' is not of the form TYPE NAME", text);
        ARENA_PUSH(arena, tokens.items, tokens.count, token);
        at += size;
    }
    if (tokens.count < 2 || *tokens.items[0] == '*' || *tokens.items[tokens.count - 1] == '*')
        return fail(error, ERR_INVALID, "argument '%s' needs both a type and a name", text);
    const char *name = tokens.items[tokens.count - 1];
    const char *type = strings_join(arena, tokens.items, tokens.count - 1, " ");
    if (matches_any(name, TYPE_WORDS) || (!strcmp(name, "bool") && matches_any(type, QUALIFIERS)))
        return fail(error, ERR_INVALID,
                    "argument '%s' needs both a type and a name, and '%s' is a keyword of C: if "
                    "the kernel has a parameter of that name, rename it",
                    text, name);
    *argument = (struct argument){.type = type, .name = name};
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
