/* After the build: finds what it wrote, opens that for publishing, and takes it out of the inputs.
 */
#ifndef RUNNER_MANIFEST_OUTPUTS_H
#define RUNNER_MANIFEST_OUTPUTS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Drops from the trace what the build made itself. Call it even if the build failed. */
void outputs_separate(struct build *build);

/* Opens a module's file, or each file that a command left behind. */
bool outputs_collect(struct build *build, struct relocation *relocation, struct error *error);

/* Ties the entry to the slots that a temporary file spells out. nvcc compresses device code, so
 * its __FILE__ strings show only there. */
void outputs_scan_temporary(void *relocation, const char *path);

#endif
