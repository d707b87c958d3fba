/* After the build: makes sure that nothing it saw has changed since, finds the digest of each file
 * that it read, and scans the text among them for what a digest does not cover. */
#ifndef DAEMON_RUNNER_INPUTS_H
#define DAEMON_RUNNER_INPUTS_H

#include "daemon/runner/build.h"
#include "daemon/runner/placer.h"

bool inputs_settle(struct build *build, struct placer *placer, struct error *error);

#endif
