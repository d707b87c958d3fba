/* Collects what a command prints, and in the foreground passes it on as it comes. */
#ifndef DAEMON_RUNNER_CAPTURE_H
#define DAEMON_RUNNER_CAPTURE_H

#include "proto/base/buf.h"

struct capture {
    int read_end, write_end; /* -1 while closed */
    int relay;               /* where to pass it on, or -1 */
    struct buf text;
    bool cut; /* it passed MAX_DIAGNOSTIC_BYTES */
};

bool capture_open(struct capture *capture, struct error *error);
void capture_read(struct capture *capture);  /* all that is there now */
void capture_close(struct capture *capture); /* after a last read */

#endif
