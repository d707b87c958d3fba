/* After the build: finds the files that the build wrote, opens them for publishing, and removes
 * them from the inputs. */
#ifndef RUNNER_MANIFEST_OUTPUTS_H
#define RUNNER_MANIFEST_OUTPUTS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Drops from the trace what the build made itself. Call it even if the build failed. */
void outputs_separate(struct build *build);

/* Opens a module's file, or each file that a command left behind. */
bool outputs_collect(struct build *build, struct relocation *relocation, struct error *error);

#endif
