/* The daemon's log: one line for each event, on standard error or in the journal. Any thread. */
#ifndef DAEMON_CORE_LOG_H
#define DAEMON_CORE_LOG_H

#include "base/error.h"

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG
};

void log_set_level(enum log_level level);

struct log_origin {
    const char *file, *function;
    int line;
};

/* Control characters are escaped, so a client's text may be an argument. */
void log_from(const struct log_origin *origin, enum log_level level, const char *format, ...)
    PRINTF_LIKE(3);

#define log_line(...)                                                                        \
    log_from(&(struct log_origin){.file = __FILE__, .function = __func__, .line = __LINE__}, \
             __VA_ARGS__)
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
