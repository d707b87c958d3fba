#include "daemon/core/service.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION /* service_log() sends its caller's location */
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>

static struct inherited *sockets;
static char **names;
static uint64_t watchdog_us; /* 0 without one */
static bool journal;

static bool is_journal(int fd)
{
    const char *stream = getenv("JOURNAL_STREAM");
    char own[64];
    struct stat status;
    if (!stream || fstat(fd, &status))
        return false;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return !strcmp(own, stream);
}

bool service_open(struct error *error)
{
    journal = is_journal(STDERR_FILENO);
    if (sd_watchdog_enabled(true, &watchdog_us) <= 0)
        watchdog_us = 0;
    int count = sd_listen_fds_with_names(true, &names);
    if (count < 0) {
        errno = -count;
        return fail_errno(error, "take the activated sockets");
    }
    sockets = calloc(count + 1, sizeof *sockets);
    if (!sockets)
        return fail_memory(error);
    for (int i = 0; i < count; i++) {
        sockets[i] = (struct inherited){.fd = SD_LISTEN_FDS_START + i, .name = names[i]};
        if (sd_is_socket_unix(sockets[i].fd, SOCK_STREAM, true, NULL, 0) <= 0)
            return fail(error, ERR_INVALID,
                        "the activated socket '%s' is no listening Unix stream socket", names[i]);
    }
    return true;
}

const struct inherited *service_sockets(void)
{
    return sockets;
}

void service_tell(enum service_state state)
{
    if (state == SERVICE_RELOADING)
        sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, clock_ns(CLOCK_MONOTONIC) / 1000);
    else
        sd_notify(false, state == SERVICE_READY ? "READY=1" : "STOPPING=1");
}

void service_tick(void)
{
    static int64_t due;
    if (!watchdog_us || now_ms() < due)
        return;
    due = now_ms() + (int64_t)(watchdog_us / 1000 / 4);
    sd_notify(false, "WATCHDOG=1");
}

bool service_log(enum log_level level, const struct log_origin *origin, const char *text)
{
    static const int priorities[] = {LOG_ERR, LOG_WARNING, LOG_INFO, LOG_DEBUG};
    if (!journal)
        return false;
    return sd_journal_send("MESSAGE=%s", text, "PRIORITY=%d", priorities[level],
                           "SYSLOG_IDENTIFIER=kerncached", "CODE_FILE=%s", origin->file,
                           "CODE_LINE=%d", origin->line, "CODE_FUNC=%s", origin->function,
                           "KERNCACHE_RELEASE=" KERNCACHE_VERSION, NULL) == 0;
}
