/* Named points at which a test can hold the daemon. Any thread.
 *
 * With $KERNCACHE_PAUSE_DIR set, a point whose name is a FIFO in that folder opens it and reads it
 * to its end. So the test's open() returns when the point is reached, and its close() resumes the
 * daemon. */
#ifndef DAEMON_CORE_PAUSE_POINT_H
#define DAEMON_CORE_PAUSE_POINT_H

void pause_point(const char *name);

#endif
