#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct error out_of_memory = {.code = ERR_MEMORY, .message = "out of memory"};

void error_set(struct error *error, enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
    error->system = 0;
}

/* Writes "FORMATTED: cause". A long path is cut rather than the cause. */
static void put_before(struct error *error, const char *cause, const char *format, va_list args)
{
    char text[sizeof error->message];
    size_t kept = strnlen(cause, sizeof text - 128);
    vsnprintf(text, sizeof text - kept - 2, format, args);
    size_t used = strlen(text);
    snprintf(text + used, sizeof text - used, ": %.*s", (int)kept, cause);
    memcpy(error->message, text, sizeof text);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    char text[128];
    va_list args;
    va_start(args, format);
    put_before(error, strerror_r(cause, text, sizeof text), format, args);
    va_end(args);
    error->code = cause == ENOMEM ? ERR_MEMORY : ERR_SYSTEM;
    error->system = errno = cause;
}

void error_prefix(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_before(error, error->message, format, args);
    va_end(args);
}

const char *error_code_name(enum error_code code)
{
    switch (code) {
    case ERR_NONE:
        return "ok";
#define X(name, number, text) \
    case ERR_##name:          \
        return text;
        ERROR_CODES(X)
#undef X
    }
    return "unknown";
}

void error_print(const struct error *error)
{
    struct buf text = {0};
    text_escape(&text, error->message);
    fprintf(stderr, "kerncache: %s\n", text.failed ? out_of_memory.message : buf_text(&text));
    buf_free(&text);
}
