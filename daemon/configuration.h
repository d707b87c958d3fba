/* The settings, and all that they name: accounts, the sandbox, keys and credentials. Reading those
 * can block for long, so a reload reads on a thread, and the loop then puts them in force. Loop
 * thread, unless noted. */
#ifndef DAEMON_CONFIGURATION_H
#define DAEMON_CONFIGURATION_H

#include "daemon/daemon.h"

/* At the start, in this order, with the cache folder opened in between. These block. */
bool configuration_load_settings(const struct daemon_options *options, struct error *error);
bool configuration_load_rest(struct error *error);

/* Starts a reload, or asks for another after the one that is under way. */
void configuration_reload(void);
void configuration_stop(void); /* a reload that is under way is dropped */

#endif
