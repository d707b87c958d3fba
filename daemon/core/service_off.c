/* For a build without libsystemd. */
#include "daemon/core/service.h"

#include <stdlib.h>
#include <unistd.h>

bool service_open(struct error *error)
{
    const char *pid = getenv("LISTEN_PID");
    if (pid && strtol(pid, NULL, 10) == getpid())
        return fail(error, ERR_INVALID, "socket activation needs a build with libsystemd");
    return true;
}

const struct inherited *service_sockets(void)
{
    static const struct inherited none;
    return &none;
}

void service_tell(enum service_state state)
{
    (void)state;
}

void service_tick(void)
{
}

bool service_log(enum log_level level, const struct log_origin *origin, const char *text)
{
    (void)level, (void)origin, (void)text;
    return false;
}
