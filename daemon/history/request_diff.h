/* How two requests differ, in words. No I/O. Any thread. */
#ifndef DAEMON_HISTORY_REQUEST_DIFF_H
#define DAEMON_HISTORY_REQUEST_DIFF_H

#include "daemon/history/request_fields.h"

/* Sets `*count` to the number of fields that differ. */
char *request_diff_describe(struct arena *arena, struct request_fields before,
                            struct request_fields after, size_t *count);

#endif
