#include "client/launcher/response.h"

#include "base/text.h"

#include <ctype.h>

enum {
    MOST_FILES = 256,              /* ends a file that names itself */
    MOST_INLINE_BYTES = 64 * 1024, /* well below what execve() takes */
    MOST_BYTES = 16 * 1024 * 1024
};

/* Compilers agree on white space and on double quotes, and differ in nearly all else. nvcc also
 * hands its words on through a shell, so there only quotes that change nothing are certain. */
static bool is_certain(const struct response_expansion *expansion, char byte, bool quoted)
{
    if (!expansion->family->words_pass_a_shell)
        return !strchr("\\'#\v\f", byte) && (unsigned char)byte < 0x80;
    return byte && (isalnum((unsigned char)byte) || strchr("-_/.=,:+\"", byte) ||
                    (!quoted && strchr(" \n", byte)));
}

/* Reads one word as gcc does, and returns what follows it. */
static const char *read_word(struct response_expansion *expansion, const char *at, const char *end,
                             struct buf *word)
{
    char quote = 0;
    bool had_quotes = false;
    for (; at < end && (quote || !isspace((unsigned char)*at)); at++) {
        expansion->inexact |= !is_certain(expansion, *at, quote);
        if (*at == '\\' && at + 1 < end) {
            buf_add(word, ++at, 1);
        } else if (quote && *at == quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
            had_quotes = true;
        } else {
            buf_add(word, at, 1);
        }
    }
    const char *text = buf_text(word);
    bool names_path = *text == '/' || starts_with(text, "-I") || starts_with(text, "-L");
    expansion->inexact |= quote || !word->size ||
                          (had_quotes && !names_path && expansion->family->words_pass_a_shell);
    return at;
}

static struct strings split(struct response_expansion *expansion, const struct buf *text)
{
    struct strings words = {0};
    struct buf word = {0};
    for (const char *at = buf_text(text), *end = at + text->size; at < end;) {
        if (isspace((unsigned char)*at)) {
            expansion->inexact |= !is_certain(expansion, *at++, false);
            continue;
        }
        buf_drop(&word, word.size);
        at = read_word(expansion, at, end, &word);
        strings_add(expansion->arena, &words, buf_text(&word));
    }
    expansion->arena->failed |= word.failed;
    buf_free(&word);
    return words;
}

static void expand_file(struct response_expansion *expansion, const char *path)
{
    struct buf text = {0};
    expansion->files++;
    bool read = false;
    if (expansion->files <= MOST_FILES && expansion->bytes <= MOST_BYTES)
        read = expansion->read(expansion->data, path, &text);
    expansion->bytes += text.size;
    expansion->inexact |= !read || expansion->bytes > MOST_INLINE_BYTES;
    struct strings words = read ? split(expansion, &text) : (struct strings){0};
    buf_free(&text);
    if (!read) /* the path stays an operand, as for gcc */
        strings_add(expansion->arena, &expansion->words, path);
    response_expand(expansion, words.items, words.count);
}

void response_expand(struct response_expansion *expansion, char *const *words, size_t count)
{
    const char *const *options = expansion->family->lists[LIST_RESPONSE_FILE_OPTIONS];
    for (size_t i = 0; i < count; i++) {
        /* After -Xptxas and the like, the option is another program's. */
        bool passed_on =
            i && (starts_with(words[i - 1], "-X") || ends_with(words[i - 1], "-options"));
        const char *list =
            options && !passed_on ? command_line_option(words, count, &i, options) : NULL;
        if (list) {
            struct strings paths = strings_split(expansion->arena, list, ',');
            for (size_t j = 0; j < paths.count; j++)
                expand_file(expansion, paths.items[j]);
        } else if (!options && expansion->family != &family_unknown && *words[i] == '@') {
            expand_file(expansion, words[i] + 1);
        } else {
            strings_add(expansion->arena, &expansion->words, words[i]);
        }
    }
}
