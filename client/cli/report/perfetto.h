/* A job's timeline in the Trace Event Format, which Perfetto opens. No I/O. */
#ifndef CLIENT_CLI_REPORT_PERFETTO_H
#define CLIENT_CLI_REPORT_PERFETTO_H

#include "base/json/lossy.h"
#include "client/cli/report/history.h"

/* Each rank is a process there, with as many threads as it had requests at once. NULL if memory ran
 * out. */
json_t *perfetto_trace(struct arena *arena, const struct past_job *job);

#endif
