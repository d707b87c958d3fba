#include "toolchain/tokens.h"

#include "base/text.h"

enum {
    LONGEST_RAW_DELIMITER = 16
};

char *tokens_join_lines(struct arena *arena, const char *text, size_t *size)
{
    char *copy = arena_copy(arena, text, *size);
    if (!copy)
        return NULL;
    char *out = copy;
    for (const char *at = copy, *end = copy + *size; at < end;) {
        const char *backslash = memchr(at, '\\', end - at), *stop = backslash ? backslash : end;
        const char *after = backslash ? backslash + 1 + strspn(backslash + 1, " \t") : end;
        after += after[0] == '\r' && after[1] == '\n';
        bool joins = *after == '\n' || *after == '\r';
        size_t kept = (joins ? stop : after) - at;
        memmove(out, at, kept);
        out += kept;
        at = after + joins;
    }
    *out = '\0';
    *size = out - copy;
    return copy;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(char byte)
{
    char lower = (char)(byte | 0x20);
    return (lower >= 'a' && lower <= 'z') || is_digit(byte) || byte == '_' || byte == '$' ||
           (unsigned char)byte >= 0x80;
}

/* Stops at a line's end, which may end a directive. */
static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        if ((unsigned char)*at <= ' ' && *at != '\n' && *at != '\r') {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = memmem(at + 2, end - at - 2, "*/", 2);
            at = close ? close + 2 : end;
        } else {
            break;
        }
    }
    return at;
}

static const char *skip_quoted(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end && *at != quote && *at != '\n' && *at != '\r')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at + (at < end && *at == quote);
}

static bool is_raw_prefix(const char *start, const char *quote)
{
    static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R"};
    struct token word = {.text = quote};
    for (; word.text > start && is_word_byte(word.text[-1]); word.text--)
        word.size++;
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (token_is(&word, prefixes[i]))
            return true;
    return false;
}

const char *tokens_skip_raw_string(const char *start, const char *quote, const char *end)
{
    if (!is_raw_prefix(start, quote))
        return NULL;
    size_t size = 0, left = end - quote - 1;
    while (size < left && size <= LONGEST_RAW_DELIMITER && !strchr("() \\\n", quote[size + 1]))
        size++;
    if (size == left || size > LONGEST_RAW_DELIMITER || quote[size + 1] != '(')
        return NULL;
    char closing[LONGEST_RAW_DELIMITER + 2] = ")";
    *(char *)mempcpy(closing + 1, quote + 1, size) = '"';
    const char *found = memmem(quote + size + 2, end - quote - size - 2, closing, size + 2);
    return found ? found + size + 2 : NULL;
}

static struct token read_word(const char *start, const char *end)
{
    const char *at = start;
    while (is_word_byte(*at) || (*at == '\'' && is_digit(*start) && is_word_byte(at[1])))
        at++;
    const char *after = *at == '"' ? tokens_skip_raw_string(start, at, end) : NULL;
    if (after)
        return (struct token){.kind = TOKEN_LITERAL, .text = start, .size = after - start};
    return (struct token){.kind = TOKEN_WORD, .text = start, .size = at - start};
}

/* The length of a # at `at`, which may be spelled as a digraph, or 0. */
static size_t hash_size(const char *at)
{
    return at[0] == '%' && at[1] == ':' ? 2 : at[0] == '#';
}

static struct token read_hash(const char *at, bool line_start)
{
    size_t first = hash_size(at), second = hash_size(at + first);
    if (second)
        return (struct token){.kind = TOKEN_PASTE, .text = at, .size = first + second};
    return (struct token){.kind = line_start ? TOKEN_DIRECTIVE : '#', .text = at, .size = first};
}

static struct token read_token(struct tokens *tokens)
{
    const char *at = skip_blanks(tokens->at, tokens->end), *end = tokens->end;
    for (; !tokens->in_directive && (*at == '\n' || *at == '\r'); at = skip_blanks(at + 1, end))
        tokens->line_start = true;
    struct token token = {.kind = (unsigned char)*at, .text = at, .size = at < end};
    if (tokens->in_directive && (at == end || *at == '\n' || *at == '\r'))
        token.kind = TOKEN_LINE_END;
    else if (is_word_byte(*at))
        token = read_word(at, end);
    else if (*at == '"' || *at == '\'')
        token =
            (struct token){.kind = TOKEN_LITERAL, .text = at, .size = skip_quoted(at, end) - at};
    else if (hash_size(at))
        token = read_hash(at, tokens->line_start);
    tokens->at = at + token.size;
    tokens->line_start = token.kind == TOKEN_LINE_END;
    if (token.kind == TOKEN_DIRECTIVE || token.kind == TOKEN_LINE_END)
        tokens->in_directive = token.kind == TOKEN_DIRECTIVE;
    return token;
}

struct tokens tokens_open(const char *text, size_t size)
{
    size_t byte_order_mark = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    struct tokens tokens = {.at = text + byte_order_mark, .end = text + size, .line_start = true};
    tokens.next = read_token(&tokens);
    return tokens;
}

bool tokens_advance(struct tokens *tokens)
{
    tokens->previous = tokens->current;
    tokens->current = tokens->next;
    tokens->next = read_token(tokens);
    return tokens->current.kind != TOKEN_END;
}
