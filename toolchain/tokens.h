/* Splits C, C++ and CUDA into the preprocessor's tokens. No I/O. One thread per reader. */
#ifndef TOOLCHAIN_TOKENS_H
#define TOOLCHAIN_TOKENS_H

#include "base/arena.h"

#include <string.h>

/* A punctuator's kind is its byte. */
enum {
    TOKEN_END,
    TOKEN_WORD = 256, /* an identifier or a number */
    TOKEN_LITERAL,    /* a string or a character */
    TOKEN_PASTE,      /* ## */
    TOKEN_DIRECTIVE,  /* the # that starts a directive */
    TOKEN_LINE_END    /* of a directive */
};

struct token {
    int kind;
    const char *text;
    size_t size;
};

struct tokens {
    struct token previous, current, next;

    /* private */
    const char *at, *end;
    bool line_start, in_directive;
};

/* A copy of `text` in the arena, in which a line that ends in a backslash is joined to the next.
 * Updates `*size`. NULL without memory. */
char *tokens_join_lines(struct arena *arena, const char *text, size_t *size);

/* `text` is from tokens_join_lines(). */
struct tokens tokens_open(const char *text, size_t size);

/* Moves on by one token. False at the end. */
bool tokens_advance(struct tokens *tokens);

/* If `quote` is the first of R"delimiter(...)delimiter", returns what follows that string; else
 * NULL. The text from `start` to `end` may be any. */
const char *tokens_skip_raw_string(const char *start, const char *quote, const char *end);

static inline bool token_is(const struct token *token, const char *word)
{
    return token->size == strlen(word) && !memcmp(token->text, word, token->size);
}

#endif
