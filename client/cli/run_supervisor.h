/* Stands between a job and whoever started it, for `run --report`, so that something can be printed
 * when the job has ended. The job gets each signal once, and its status is passed on. Main thread.
 */
#ifndef CLIENT_CLI_RUN_SUPERVISOR_H
#define CLIENT_CLI_RUN_SUPERVISOR_H

#include "base/error.h"

/* Returns in a child, which is to become the job. This process waits for that, runs `afterwards`
 * with its output on standard error, and then ends as the job did. False if no child was made. */
bool supervisor_fork_job(char *const *afterwards, struct error *error);

#endif
