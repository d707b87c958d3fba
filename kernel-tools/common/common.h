/* What the kernel tools share: the public error, reading text, and writing results. Any thread. */
#ifndef KERNEL_TOOLS_COMMON_COMMON_H
#define KERNEL_TOOLS_COMMON_COMMON_H

#include "base/arena.h"
#include "base/buf.h"

#include <jansson.h>
#include <kerncache/kernel.h>

/* This thread's error, which kc_kernel_error() shows. */
struct error *kernel_error(void);

/* KC_OK, or the code of this thread's error. */
kc_status kernel_status(bool ok);
kc_status kernel_no_memory(void);

/* Where something was read. */
struct place {
    const char *path;
    size_t line;
};

#define fail_at(error, place) fail_within(error, "%s:%zu", (place).path, (place).line)

/* Hands out the lines of a text, without a byte order mark, line ends or outer white space. */
struct lines {
    char *rest;
    struct place place; /* of the latest line */
};

bool lines_open(struct lines *lines, struct arena *arena, const char *path, const char *text,
                size_t size, struct error *error);
char *lines_next(struct lines *lines); /* NULL after the last */

char *trim(char *text);
size_t word_length(const char *text); /* of its leading letters, digits and underscores */
bool is_identifier(const char *text);

/* `out`'s text, or NULL and this thread's error if it ran out of memory. */
const char *text_result(struct buf *out);

/* Replaces `out` by `value`, which it releases. NULL stands for "out of memory". */
const char *json_result(struct buf *out, json_t *value);

/* A JSON string of any bytes: if they are not UTF-8, those past ASCII are spelled \xNN. */
json_t *json_text(const char *text);

/* Appends `item`. If that fails, releases the array and leaves NULL. */
void json_push(json_t **array, json_t *item);

struct output {
    const char *path, *text;
};

/* Puts two files in place, both or neither. */
bool write_both(const struct output files[2], struct error *error);

#endif
