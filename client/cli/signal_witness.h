/* Tells a signal that was sent to this process alone from one that went to its whole process group
 * or cgroup. The kernel does not say. So a child notes the signals that reach it too. Main thread,
 * with every signal blocked. */
#ifndef CLIENT_CLI_SIGNAL_WITNESS_H
#define CLIENT_CLI_SIGNAL_WITNESS_H

#include <stdbool.h>

struct signal_witness;

struct signal_witness *signal_witness_start(void);        /* NULL if it cannot be started */
void signal_witness_stop(struct signal_witness *witness); /* takes NULL */

/* Call once for each signal that this process takes. It waits a moment. False for a NULL. */
bool signal_witness_got(struct signal_witness *witness, int number);

#endif
