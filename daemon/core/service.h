/* The service manager, if one started the daemon. Loop thread; service_log() is for any. */
#ifndef DAEMON_CORE_SERVICE_H
#define DAEMON_CORE_SERVICE_H

#include "daemon/core/log.h"

/* A listening socket that stays the manager's: it is never bound or removed here. */
struct inherited {
    int fd;
    const char *name;
};

/* Takes the manager's variables out of the environment, so it comes before any thread or child. */
bool service_open(struct error *error);

const struct inherited *service_sockets(void); /* ends in one without a name */

enum service_state {
    SERVICE_READY,
    SERVICE_RELOADING,
    SERVICE_STOPPING
};

void service_tell(enum service_state state);
void service_tick(void); /* shows the watchdog that the loop is running */

/* False if standard error is not the journal, or the journal did not take the line. */
bool service_log(enum log_level level, const struct log_origin *origin, const char *text);

#endif
