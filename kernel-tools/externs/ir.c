/* Reads the heads of function definitions in LLVM's text form:
 *
 *     define [LINKAGE and ATTRIBUTES] TYPE @NAME(TYPE [ATTRIBUTES] [%NAME], ...)
 *
 * Each release of LLVM adds attributes, so types are found by their position alone. */
#include "kernel-tools/externs/externs.h"

#include "base/text.h"

/* The length of `text` before the first of `stops` that is outside all brackets and quotes. */
static size_t length_before(const char *text, const char *stops)
{
    size_t at = 0, depth = 0;
    for (bool quoted = false; text[at]; at++) {
        if (!quoted && !depth && strchr(stops, text[at]))
            break;
        if (text[at] == '"')
            quoted = !quoted;
        else if (!quoted && strchr("([{<", text[at]))
            depth++;
        else if (!quoted && depth && strchr(")]}>", text[at]))
            depth--;
    }
    return at;
}

/* Splits in place, and leaves out empty parts. */
static struct strings split(struct arena *arena, char *text, const char *separators)
{
    struct strings parts = {0};
    while (*(text += strspn(text, separators))) {
        ARENA_PUSH(arena, parts.items, parts.count, text);
        text += length_before(text, separators);
        if (*text)
            *text++ = '\0';
    }
    return parts;
}

static bool scalar_parse(const char *type, enum scalar *scalar)
{
    static const char *const names[] = {
        [INT32] = "i32", [INT64] = "i64", [FP32] = "float", [FP64] = "double"};
    for (*scalar = 0; *scalar < COUNT(names); ++*scalar)
        if (names[*scalar] && !strcmp(names[*scalar], type))
            return true;
    return false;
}

static bool is_pointer(const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (!strcmp(words->items[i], "ptr") || ends_with(words->items[i], "*"))
            return true;
    return false;
}

/* Each of the next two returns why the function gets no stub, or NULL. */

static const char *read_result(struct arena *arena, char *text, struct symbol *symbol)
{
    struct strings words = split(arena, text, " \t");
    if (strings_contain(words.items, words.count, "internal") ||
        strings_contain(words.items, words.count, "private"))
        return "internal to the library";
    if (is_pointer(&words))
        return "returns a pointer";
    const char *type = words.count ? words.items[words.count - 1] : "void";
    return scalar_parse(type, &symbol->result) ? NULL : arena_printf(arena, "returns %s", type);
}

static const char *read_arguments(struct arena *arena, char *text, struct symbol *symbol)
{
    struct strings arguments = split(arena, trim(text), ",");
    for (size_t i = 0; i < arguments.count; i++) {
        struct strings words = split(arena, arguments.items[i], " \t");
        const char *type = words.count ? words.items[0] : "void";
        enum scalar scalar;
        if (is_pointer(&words))
            return "takes a pointer";
        if (!scalar_parse(type, &scalar))
            return arena_printf(arena, "takes %s", type);
        ARENA_PUSH(arena, symbol->arguments, symbol->count, scalar);
    }
    return symbol->count ? NULL : "takes no argument, so it is not elementwise";
}

/* False if the text ends before the list of arguments does. */
static bool read_head(struct arena *arena, char *text, struct symbol *symbol)
{
    char *sign = text + length_before(text, "@");
    char *open = sign + length_before(sign, "(");
    char *close = *open ? open + 1 + length_before(open + 1, ")") : open;
    if (!*close)
        return false;
    *sign = *open = *close = '\0';
    char *name = trim(sign + 1);
    if (*name == '"' && ends_with(name + 1, "\""))
        name = arena_strndup(arena, name + 1, strlen(name) - 2);
    symbol->name = name;
    symbol->skipped = read_result(arena, text, symbol);
    if (!symbol->skipped)
        symbol->skipped = read_arguments(arena, open + 1, symbol);
    if (!symbol->skipped && !is_identifier(name))
        symbol->skipped = "its name is not one that C allows";
    return true;
}

static bool starts_definition(const char *line)
{
    return starts_with(line, "define ") || starts_with(line, "define\t") || !strcmp(line, "define");
}

/* llvm-dis writes a head on one line, and people may use several. */
static bool read_definition(struct arena *arena, struct line_reader *lines, const char *line,
                            struct symbol *symbol, struct error *error)
{
    enum {
        MOST_LINES = 256
    };
    struct source_location start = lines->location;
    struct buf head = {0};
    bool whole = false;
    line += strlen("define");
    for (int i = 0; i < MOST_LINES; i++) {
        const char *comment = strrchr(line, '"');
        comment = strchrnul(comment ? comment : line, ';');
        buf_printf(&head, " %.*s", (int)(comment - line), line);
        whole = !head.failed && read_head(arena, head.data, symbol);
        if (whole || !(line = lines_next(lines)) || starts_definition(line))
            break;
    }
    if (whole)
        symbol->name = arena_strdup(arena, symbol->name);
    else if (head.failed)
        *error = out_of_memory;
    else
        error_set(error, ERR_INVALID,
                  "malformed definition: expected define TYPE @NAME(ARGUMENTS)");
    buf_free(&head);
    if (!whole)
        return fail_at(error, start);
    return true;
}

bool ir_parse(struct arena *arena, const char *path, const char *text, size_t size,
              struct externs *externs, struct error *error)
{
    struct line_reader lines;
    if (!lines_open(&lines, arena, path, text, size, error))
        return error->code == ERR_INVALID &&
               fail(error, ERR_INVALID, "%s: neither LLVM bitcode nor LLVM text in UTF-8", path);
    for (const char *line; (line = lines_next(&lines));) {
        struct symbol symbol = {0};
        if (!starts_definition(line))
            continue;
        if (!read_definition(arena, &lines, line, &symbol, error))
            return false;
        ARENA_PUSH(arena, externs->symbols, externs->symbol_count, symbol);
    }
    if (arena->failed)
        return fail_memory(error);
    if (!externs->symbol_count)
        return fail(error, ERR_INVALID, "%s: defines no function; is it LLVM bitcode or text?",
                    path);
    return true;
}
