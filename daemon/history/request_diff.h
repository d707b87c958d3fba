/* How two requests differ, in words that fit on one line. No I/O. Any thread. */
#ifndef DAEMON_HISTORY_REQUEST_DIFF_H
#define DAEMON_HISTORY_REQUEST_DIFF_H

#include "daemon/history/request_fields.h"

/* Sets `*distance` to a measure of the difference, by which the nearest entry is chosen. Without
 * descriptions, that is the number of fields that differ. */
char *request_diff_describe(struct arena *arena, struct request_fields before,
                            struct request_fields after, size_t *distance);

#endif
