/* Detaches an on-demand daemon from the client that started it. Before any thread is started. */
#ifndef DAEMON_DETACH_H
#define DAEMON_DETACH_H

/* Returns in a new session's child, with a descriptor for detach_ready(). The first process waits
 * for that call and exits with 0, or with the child's status if the child ends sooner. Until then
 * standard error is still the client's, so the client learns why a start failed. */
int detach(void);

/* From here on the log goes to a file in the cache folder. */
void detach_ready(int ready);

#endif
