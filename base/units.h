/* Sizes, durations, counts and switches as people write them. No I/O. Any thread. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/error.h"

#include <strings.h>

#include <stdint.h>

bool parse_count(const char *text, uint64_t *count, struct error *error);

/* "512", "1.5G", "10 GB", "10GiB": K, M, G and T are powers of 1024 in every spelling. */
bool parse_size(const char *text, uint64_t *bytes, struct error *error);

/* "90" (seconds), "500ms", "10 min", "2h", "30 days", "1w". */
bool parse_duration(const char *text, uint64_t *milliseconds, struct error *error);

/* yes, true, on or 1, and their opposites, as 1 or 0. */
bool parse_switch(const char *text, uint64_t *on, struct error *error);

/* Whether a variable's value, which may be NULL, is anything but nothing or a word for "off". */
static inline bool switch_is_on(const char *value)
{
    return value && *value && strcasecmp(value, "0") != 0 && strcasecmp(value, "no") != 0 &&
           strcasecmp(value, "off") != 0 && strcasecmp(value, "false") != 0;
}

bool variable_is_on(const char *name);

#endif
