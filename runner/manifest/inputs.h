/* After the build: makes sure that nothing it saw has changed since, finds the digest of each file
 * that it read, and scans the text among them for what a digest does not cover. */
#ifndef RUNNER_MANIFEST_INPUTS_H
#define RUNNER_MANIFEST_INPUTS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

bool inputs_verify(struct build *build, struct relocation *relocation, struct error *error);

#endif
