/* Turns the probes that a search of PATH left in the trace into one row for each program, which a
 * client repeats with its own PATH. */
#ifndef RUNNER_MANIFEST_SEARCHES_H
#define RUNNER_MANIFEST_SEARCHES_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

void searches_add_rows(struct build *build, struct relocation *relocation, struct row_list *rows);

#endif
