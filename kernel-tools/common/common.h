/* What the kernel tools share: the public error, reading text, and writing results. Any thread. */
#ifndef KERNEL_TOOLS_COMMON_COMMON_H
#define KERNEL_TOOLS_COMMON_COMMON_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/json/lossy.h"

#include <kerncache/kernel.h>

/* This thread's error, which kc_kernel_error() shows. */
struct error *kernel_error(void);

/* KC_OK, or the code of this thread's error. */
kc_status kernel_status(bool ok);
kc_status kernel_no_memory(void);

/* Where something was read. */
struct source_location {
    const char *path;
    size_t line;
};

#define fail_at(error, location) fail_within(error, "%s:%zu", (location).path, (location).line)

/* Hands out the lines of a text, without a byte order mark, line ends or outer white space. */
struct line_reader {
    char *rest;
    struct source_location location; /* of the latest line */
};

bool lines_open(struct line_reader *lines, struct arena *arena, const char *path, const char *text,
                size_t size, struct error *error);
char *lines_next(struct line_reader *lines); /* NULL after the last */

char *trim(char *text);
size_t word_length(const char *text); /* of its leading letters, digits and underscores */
bool is_identifier(const char *text);

/* `out`'s text, or NULL and this thread's error if it ran out of memory. */
const char *text_result(struct buf *out);

/* Replaces `out` by `value`, which it releases. NULL stands for "out of memory". */
const char *json_result(struct buf *out, json_t *value);

/* Appends `item`. If that fails, releases the array and leaves NULL. */
void json_push(json_t **array, json_t *item);

struct text_file {
    const char *path, *text;
};

/* Puts two files in place, both or neither. */
bool write_both(const struct text_file files[2], struct error *error);

#endif
