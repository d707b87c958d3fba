/* Shows on a terminal what a long wait is for. Main thread. */
#ifndef CLIENT_CLI_STATUS_LINE_H
#define CLIENT_CLI_STATUS_LINE_H

#include "kerncache/kerncache.h"

/* A line on standard error, which must be a terminal. Each replaces the one before. */
void status_line_show(const char *text);
void status_line_clear(void); /* does nothing if none is shown */

/* kc_get(), with a line on standard error, if that is a terminal, once a second has passed. */
kc_result *get_showing_progress(kc_client *client, const kc_request *request, int timeout);

#endif
