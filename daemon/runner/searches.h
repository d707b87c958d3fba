/* Turns the probes that a search of PATH left in the trace into one row for each program, which a
 * client repeats with its own PATH. */
#ifndef DAEMON_RUNNER_SEARCHES_H
#define DAEMON_RUNNER_SEARCHES_H

#include "daemon/runner/build.h"
#include "daemon/runner/placer.h"

void searches_add_rows(struct build *build, struct placer *placer, struct rows *rows);

#endif
