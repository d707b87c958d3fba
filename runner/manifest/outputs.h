/* After the build: opens the build's outputs for publishing. */
#ifndef RUNNER_MANIFEST_OUTPUTS_H
#define RUNNER_MANIFEST_OUTPUTS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Opens a module's file, or a copy of each file that a command left behind. */
bool outputs_collect(struct build *build, struct relocation *relocation, struct error *error);

#endif
