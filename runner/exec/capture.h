/* Collects what a command prints, and in the foreground passes it on as it comes. */
#ifndef RUNNER_EXEC_CAPTURE_H
#define RUNNER_EXEC_CAPTURE_H

#include "base/buf.h"

struct capture {
    int read_end, write_end; /* -1 while closed */
    int relay_fd;            /* where to pass it on, or -1 */
    struct buf text;
    bool truncated;  /* it passed MAX_DIAGNOSTIC_BYTES */
    int relay_errno; /* the errno with which passing it on failed, unless that was a broken pipe */
};

/* Leaves standard output's closed if it shares a terminal with standard error: one capture then
 * takes both, and keeps their order. */
bool capture_open(struct capture *capture, struct error *error);
bool capture_read(struct capture *capture);  /* false if nothing was there */
void capture_close(struct capture *capture); /* after a last read */

#endif
