/* Questions about strings and paths that need no system call. Any thread. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"
#include "base/buf.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix);

/* Whether `text` is one of a NULL-ended list of words. A word that ends in '*' is a prefix. */
bool matches_any(const char *text, const char *const *words);

/* Appends text that someone else wrote, so that it can forge neither a log line nor a terminal
 * escape. Control characters, those that reorder or hide text, and bytes that are not UTF-8 are
 * spelled as \xNN. */
void text_escape(struct buf *out, const char *text);

/* The size of the longest start of `text` that has at most `most` bytes and splits no character. */
size_t text_fit(const char *text, size_t most);

/* Turns each CRLF, and each CR alone, into LF. */
void text_unify_line_ends(struct buf *text);

const char *path_name(const char *path);

/* What follows `folder` and a slash in `path`: "" for the folder itself, NULL if it is outside. */
const char *path_below(const char *path, const char *folder);

/* Removes doubled slashes, "." and a final slash, in place. Keeps "..": a link may precede it. */
void path_tidy(char *path);

/* `path` made absolute and tidy, in the arena. A relative path starts from `folder`. */
char *path_absolute(struct arena *arena, const char *folder, const char *path);

/* One path component that a filesystem takes: not empty, "." or "..", no slash, 255 bytes. */
bool is_plain_name(const char *name);

/* A relative path made of plain names, which therefore stays below its folder. */
bool is_plain_path(const char *path);

#endif
