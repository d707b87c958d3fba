#include "daemon/remote/stores/login_file.h"

#include "base/text.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct login_parser {
    struct login_file *file;
    struct arena *arena;
    bool continuations;
    const char *section;
    bool has_outer; /* a line of this section that later ones may be indented below */
    size_t outer, outer_indent;
};

static char *trimmed(struct arena *arena, const char *text, size_t size)
{
    while (size && strchr(BLANKS, *text))
        text++, size--;
    while (size && strchr(BLANKS, text[size - 1]))
        size--;
    return arena_strndup(arena, text, size);
}

static void add_line(struct login_parser *parser, const char *parent, const char *name,
                     const char *value)
{
    struct login_line line = {
        .section = parser->section, .parent = parent, .name = name, .value = value};
    ARENA_PUSH(parser->arena, parser->file->lines, parser->file->count, line);
}

static bool parse_heading(struct login_parser *parser, const char *text)
{
    const char *end = strchr(text, ']');
    if (!end)
        return false;
    parser->section = trimmed(parser->arena, text + 1, end - text - 1);
    parser->has_outer = false;
    add_line(parser, "", "", "");
    return true;
}

/* `text` is without its indent. */
static bool parse_line(struct login_parser *parser, const char *text, size_t indent)
{
    struct arena *arena = parser->arena;
    struct login_line *outer = NULL;
    if (parser->has_outer && indent > parser->outer_indent)
        outer = &parser->file->lines[parser->outer];
    if (outer && *outer->value && parser->continuations) {
        outer->value = arena_printf(arena, "%s\n%s", outer->value, text);
        return true;
    }
    if (*text == '[')
        return parse_heading(parser, text);
    size_t size = strcspn(text, "=:");
    if (!text[size])
        return false;
    const char *name = trimmed(arena, text, size);
    const char *value = trimmed(arena, text + size + 1, strlen(text + size + 1));
    if (outer && !*outer->value && (parser->continuations || !strcmp(outer->name, "s3"))) {
        add_line(parser, outer->name, name, value);
        return true;
    }
    parser->outer = parser->file->count;
    parser->outer_indent = indent;
    parser->has_outer = true;
    add_line(parser, "", name, value);
    return true;
}

bool login_file_parse(struct login_file *file, const char *text, bool continuations,
                      struct arena *arena, struct error *error)
{
    *file = (struct login_file){0};
    struct login_parser parser = {
        .file = file, .arena = arena, .continuations = continuations, .section = ""};
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; *text && !arena->failed; number++) {
        size_t size = strcspn(text, "\n");
        const char *line = trimmed(arena, text, size);
        if (*line && !strchr("#;", *line) && !parse_line(&parser, line, strspn(text, " \t")))
            return fail(error, ERR_INVALID, "line %d is not of the form NAME=value", number);
        text += size + (text[size] == '\n');
    }
    if (arena->failed)
        return fail_memory(error);
    return true;
}

static bool is_escape(const char *at, char quote)
{
    if (*at != '\\' || !at[1] || quote == '\'')
        return false;
    return !quote || at[1] == '"' || at[1] == '\\';
}

/* Gives the end of the word, or NULL if a quote stays open. */
static const char *read_word(const char *at, struct buf *word)
{
    char quote = '\0';
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (is_escape(at, quote))
            buf_add(word, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("\"'", *at))
            quote = *at;
        else
            buf_add(word, at, 1);
    }
    return quote ? NULL : at;
}

bool login_split_words(const char *text, struct strings *words, struct arena *arena,
                       struct error *error)
{
    *words = (struct strings){0};
    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        struct buf word = {0};
        text = read_word(text, &word);
        strings_add(arena, words, buf_text(&word));
        arena->failed |= word.failed;
        buf_free(&word);
        if (!text)
            return fail(error, ERR_INVALID, "a quote is not closed");
    }
    if (arena->failed)
        return fail_memory(error);
    return true;
}
