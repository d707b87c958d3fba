/* Finds the store's folders that have no row, as a crash or a lost index leaves them, and retires
 * them. It works in the background, a few at a time. Loop thread. */
#ifndef DAEMON_STORE_SWEEP_H
#define DAEMON_STORE_SWEEP_H

void sweep_start(void);
void sweep_stop(void);

#endif
