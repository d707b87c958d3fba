/* Turns the settled trace into the product's manifest. */
#ifndef DAEMON_RUNNER_ROWS_H
#define DAEMON_RUNNER_ROWS_H

#include "daemon/runner/build.h"
#include "daemon/runner/placer.h"

void rows_write_manifest(struct build *build, struct placer *placer);

#endif
