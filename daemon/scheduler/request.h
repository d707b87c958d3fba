/* One client's request, from its Acquire frame to its end. Loop thread.
 *
 * A request offers the client each stored entry with its key. When the client has rejected them
 * all, the request waits for a job, which looks in the remote stores or builds. A false return is a
 * fault of the client's, or a lack of memory, and the caller ends the connection. */
#ifndef DAEMON_SCHEDULER_REQUEST_H
#define DAEMON_SCHEDULER_REQUEST_H

#include "daemon/access/access.h"
#include "daemon/core/reply_to.h"

struct request;

/* Takes the arena that `acquire` lives in. Sets `*request` first, since the request may end before
 * this returns. It is the caller's until `reply_to->ended` is called. */
bool request_open(struct request **request, const struct reply_to *reply_to,
                  const struct peer *peer, const Wire__Acquire *acquire, struct arena *arena,
                  struct error *error);

bool request_handle(struct request *request, Wire__Frame *frame, struct error *error);

/* Ends the request, as when its client has gone. */
void request_close(struct request *request);

void requests_tick(void); /* ends the waits for clients and downloads that are overdue */

#endif
