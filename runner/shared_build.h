/* A build whose result goes to other users. Those users send the same request, but the context
 * comes from the first caller alone. So nothing in the context may affect the build unless the
 * manifest records it. */
#ifndef RUNNER_SHARED_BUILD_H
#define RUNNER_SHARED_BUILD_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Replaces the caller's PATH and HOME in `run`, and enters the sandbox. */
bool shared_build_begin(struct build *build, Wire__Run *run, struct error *error);

/* Before the manifest is written: ties the entry to the folders that the caller named. */
void shared_build_tie(struct build *build, struct relocation *relocation);

/* False if the result has no manifest. No client could then tell whether the result is valid for
 * its own files, so each client must build for itself. */
bool shared_build_check(const struct build *build, struct error *error);

#endif
