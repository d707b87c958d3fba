/* Finds the macros whose value is the time of the build. No I/O. */
#ifndef RUNNER_MANIFEST_TIME_MACROS_H
#define RUNNER_MANIFEST_TIME_MACROS_H

#include <stdbool.h>
#include <stddef.h>

enum time_macro {
    MACRO_CLOCK = 1, /* __DATE__ or __TIME__, which SOURCE_DATE_EPOCH can fix */
    MACRO_MTIME = 2, /* __TIMESTAMP__ */
};

/* Returns the time_macro bits that `text` mentions. With `is_code`, C comments do not count. */
unsigned time_macros_in(const char *text, size_t size, bool is_code);

#endif
