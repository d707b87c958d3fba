/* After the build: decides what each path that the build changed means for the entry. The path is
 * an output, or its state before the build is a row of the manifest, or the result is not stored.
 */
#ifndef RUNNER_MANIFEST_EFFECTS_H
#define RUNNER_MANIFEST_EFFECTS_H

#include "runner/exec/build.h"

/* Drops from the trace what the build made itself. Call it even if the build failed. */
void effects_separate(struct build *build);

/* Whether a command left an output at the path, which the command changed. Marks the result as
 * uncached if a hit could not repeat the change. */
bool effects_leave_output(struct build *build, const struct traced_path *traced);

/* Marks the result as uncached unless each file that matters is proved to be the build's own work.
 * Call it after the outputs were copied. */
void effects_verify(struct build *build);

#endif
