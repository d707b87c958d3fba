/* After the build: makes sure that no traced path has changed since, finds the digest of each file
 * that the build read, and scans the text files among them for time macros and for paths. */
#ifndef RUNNER_MANIFEST_INPUTS_H
#define RUNNER_MANIFEST_INPUTS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

bool inputs_verify(struct build *build, struct relocation *relocation, struct error *error);

#endif
