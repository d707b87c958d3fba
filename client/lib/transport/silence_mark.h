/* Tells a user's other processes for how long a daemon has been silent. Any thread.
 *
 * A mark is a lock on a range of a private file. The only descriptor that holds the lock is sent to
 * the silent daemon, and waits in the socket's queue. So the kernel removes the mark as soon as the
 * daemon reads again or ends, and a mark is never stale.
 *
 * A full backlog takes no descriptor. That case is noted in the file's content instead, and the
 * note counts only while the backlog stays full. */
#ifndef CLIENT_LIB_TRANSPORT_SILENCE_MARK_H
#define CLIENT_LIB_TRANSPORT_SILENCE_MARK_H

#include "proto/channel.h"

/* `channel` is a new connection to `socket`, which the caller closes afterwards. */
void silence_mark_leave(const char *socket, struct channel *channel, int64_t silent_ms);
void silence_mark_note_backlog(const char *socket, int64_t silent_ms);

/* The longest silence that is marked, in milliseconds; 0 if none. */
int64_t silence_mark_read(const char *socket, bool backlog_full);

#endif
