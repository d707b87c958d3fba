/* Numbers and text as people read them. The results live in the arena. No I/O. */
#ifndef CLIENT_CLI_TOOLS_HUMAN_H
#define CLIENT_CLI_TOOLS_HUMAN_H

#include "base/arena.h"

#include <stdint.h>

char *human_count(struct arena *arena, uint64_t count);   /* "12,345" */
char *human_size(struct arena *arena, uint64_t bytes);    /* "1.5 GiB" */
char *human_duration(struct arena *arena, uint64_t ms);   /* "250 ms", "1.5 s", "2 h 5 min" */
char *human_age(struct arena *arena, uint64_t ms);        /* "5 min ago" */
char *human_entries(struct arena *arena, uint64_t count); /* "1 entry" */

/* Someone else's text, with \xNN for each byte that a terminal would not show as a character. It is
 * cut, ending in "...", to `most` columns. `width` may be NULL. Needs a UTF-8 LC_CTYPE. */
char *human_text(struct arena *arena, const char *text, size_t most, size_t *width);

#endif
