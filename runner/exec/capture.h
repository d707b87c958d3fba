/* Collects what a command prints, and in the foreground passes it on as it comes. */
#ifndef RUNNER_EXEC_CAPTURE_H
#define RUNNER_EXEC_CAPTURE_H

#include "base/buf.h"

struct capture {
    int read_end, write_end; /* -1 while closed */
    int relay_fd;            /* where the output is copied to, or -1 */
    struct buf text;
    bool truncated;  /* `text` is incomplete: MAX_DIAGNOSTIC_BYTES, or EPIPE on `relay_fd` */
    int relay_errno; /* of a failed write to `relay_fd`, other than EPIPE */
};

#define CAPTURE_CLOSED                                  \
    {                                                   \
        .read_end = -1, .write_end = -1, .relay_fd = -1 \
    }

/* The capture of standard output stays closed if that stream shares a terminal with standard error.
 * The capture of standard error then takes both streams, in their order. */
bool capture_open(struct capture *capture, struct error *error);
bool capture_read(struct capture *capture);  /* false if there was nothing to read */
void capture_close(struct capture *capture); /* after a last read */

#endif
