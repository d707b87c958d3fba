/* The one error type: a code and a message that each layer prefixes on the way up. Any thread. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

/* The numbers are those of the wire and of kc_status: append only. */
#define ERROR_CODES(X)            \
    X(INVALID, 1, "invalid")      \
    X(COMPILE, 2, "compile")      \
    X(DAEMON, 3, "daemon")        \
    X(TIMEOUT, 4, "timeout")      \
    X(BUSY, 5, "busy")            \
    X(LIMIT, 6, "limit")          \
    X(DENIED, 7, "denied")        \
    X(SYSTEM, 8, "system")        \
    X(MEMORY, 9, "memory")        \
    X(PROTOCOL, 10, "protocol")   \
    X(CANCELLED, 11, "cancelled") \
    X(LOAD, 12, "load")           \
    X(MISS, 13, "miss")

enum error_code {
    ERR_NONE = 0,
#define X(name, number, text) ERR_##name = number,
    ERROR_CODES(X)
#undef X
};

struct error {
    enum error_code code;
    int system; /* errno, where a system call is the cause */
    char message[1024];
};

extern const struct error out_of_memory;

#define PRINTF_LIKE(at) __attribute__((format(printf, at, at + 1)))

void error_set(struct error *error, enum error_code code, const char *format, ...) PRINTF_LIKE(3);
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
const char *error_code_name(enum error_code code);

/* Prints "kerncache: MESSAGE" on standard error, with control characters escaped. */
void error_print(const struct error *error);

static inline bool error_returned(void)
{
    return false;
}

/* A function that can fail returns false, so that it can end in `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), error_returned())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_returned()) /* adds ": strerror" */
#define fail_within(...) (error_prefix(__VA_ARGS__), error_returned())   /* adds "prefix: " */
#define fail_memory(error) (*(error) = out_of_memory, error_returned())

#endif
