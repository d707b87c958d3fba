#include "daemon/core/log.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/core/service.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static _Atomic enum log_level threshold = LOG_LEVEL_INFO;

void log_set_level(enum log_level level)
{
    threshold = level;
}

void log_from(const struct log_origin *origin, enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"error", "warning", "info", "debug"};
    if (level > threshold)
        return;
    char text[2048], stamp[32];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));

    struct buf line = {0};
    buf_printf(&line, "%s kerncached %s: ", stamp, names[level]);
    size_t head = line.size;
    text_escape(&line, text);
    if (!service_log(level, origin, buf_text(&line) + head)) {
        buf_puts(&line, "\n");
        write_all(STDERR_FILENO, line.data, line.size);
    }
    buf_free(&line);
}
