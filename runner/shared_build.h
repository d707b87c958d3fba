/* A build whose result goes to other users. They ask with the same request, but the context is its
 * first caller's alone, so nothing in it may steer the build unless the manifest says so. */
#ifndef RUNNER_SHARED_BUILD_H
#define RUNNER_SHARED_BUILD_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Replaces the caller's PATH and HOME in `run`, and enters the sandbox. */
bool shared_build_begin(struct build *build, Wire__Run *run, struct error *error);

/* Before the manifest is written: ties the entry to the folders that the caller named. */
void shared_build_tie(struct build *build, struct relocation *relocation);

/* False if the result has no manifest. No client could then tell whether it holds for its own
 * files, so each must build for itself. */
bool shared_build_check(const struct build *build, struct error *error);

#endif
