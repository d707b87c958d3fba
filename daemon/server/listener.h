/* The sockets on which the daemon accepts clients. Loop thread. */
#ifndef DAEMON_SERVER_LISTENER_H
#define DAEMON_SERVER_LISTENER_H

#include "base/error.h"

/* Activated sockets take the place of the setting `socket`. */
bool listener_open_all(struct error *error);
bool listener_configure(struct error *error); /* follows the setting `listeners` */
bool listener_is_private(void);               /* only the daemon's own user can connect */
void listener_close_all(void);

/* Binds a socket again whose file was removed, and resumes one that had run out of descriptors. */
void listener_tick(void);

const char *listener_path(void); /* of the first */

struct settings;

/* Any thread. Whether these settings name a socket, which other users may then reach. */
bool listener_is_named_in(const struct settings *given);

#endif
