/* The sockets on which the daemon accepts clients. Loop thread. */
#ifndef DAEMON_SERVER_LISTENER_H
#define DAEMON_SERVER_LISTENER_H

#include "proto/base/error.h"

bool listener_open_all(struct error *error);
void listener_close_all(void);

/* Binds a socket again whose file was removed, and resumes one that had run out of descriptors. */
void listener_tick(void);

const char *listener_path(void); /* of the first */

#endif
