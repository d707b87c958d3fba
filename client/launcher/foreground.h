/* Runs an exchange as the user's foreground job: shows on a terminal what it waits for, and passes
 * signals on to the command. Main thread. */
#ifndef CLIENT_LAUNCHER_FOREGROUND_H
#define CLIENT_LAUNCHER_FOREGROUND_H

#include "client/lib/api/acquire.h"

/* acquire_run(). Returns the last signal that came while the command ran, or 0. */
int foreground_run(struct exchange *exchange);

/* Ends this process by the signal that ended its command. */
_Noreturn void foreground_die(int number);

#endif
