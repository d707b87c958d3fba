/* The one lock on what the library's threads share, and the count of fork()s. Any thread.
 *
 * The lock guards the list of connections and their pool fields, clients' reference counts, jobs'
 * progress text and pauses, and the list of modules loaded from memory. It is never held across a
 * wait. fork() takes it too, so a child finds all of those whole and the lock free. */
#ifndef CLIENT_LIB_TRANSPORT_LIBRARY_LOCK_H
#define CLIENT_LIB_TRANSPORT_LIBRARY_LOCK_H

void library_lock(void);
void library_unlock(void);

/* The number of fork()s that led to this process since the library was first used. */
unsigned library_fork_count(void);

#endif
