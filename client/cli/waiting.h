/* Shows on a terminal what a long wait is for. Main thread. */
#ifndef CLIENT_CLI_WAITING_H
#define CLIENT_CLI_WAITING_H

#include "kerncache/kerncache.h"

/* kc_get(), with a line on standard error, if that is a terminal, once a second has passed. */
kc_result *get_showing_progress(kc_client *client, const kc_request *request, int timeout);

#endif
