/* An estimate of the wall time that a job's hits saved. No I/O. docs/report.md has the rules. */
#ifndef CLIENT_CLI_REPORT_SAVINGS_H
#define CLIENT_CLI_REPORT_SAVINGS_H

#include "client/cli/report/history.h"

struct savings;

/* Learns from `job` and the jobs before it how their builds overlapped. It lives in the arena. */
struct savings *savings_new(struct arena *arena, const struct history *history,
                            const struct past_job *job, uint64_t cores);

/* For some or all of the job's events. */
int64_t savings_estimate_us(struct savings *savings, struct events events);

/* The time during which at least one of the events lasted. */
int64_t events_wall_us(struct events events);

#endif
