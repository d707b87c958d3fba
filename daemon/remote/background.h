/* Starts, paces and ends the work with remote stores that no request waits for: polls for
 * withdrawals, prefetches and trails. Loop thread. */
#ifndef DAEMON_REMOTE_BACKGROUND_H
#define DAEMON_REMOTE_BACKGROUND_H

void background_start(void); /* once cluster_current is set */
void background_end(void);   /* before it is given up */

#endif
