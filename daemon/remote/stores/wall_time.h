/* A time of wall_ms(), as the timed waits of POSIX threads take it. Any thread. */
#ifndef DAEMON_REMOTE_STORES_WALL_TIME_H
#define DAEMON_REMOTE_STORES_WALL_TIME_H

#include "base/clock.h"

static inline struct timespec timespec_of_ms(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

#endif
