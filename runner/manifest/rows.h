/* Turns the trace, after inputs_verify(), into the product's manifest. */
#ifndef RUNNER_MANIFEST_ROWS_H
#define RUNNER_MANIFEST_ROWS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

void rows_write_manifest(struct build *build, struct relocation *relocation);

#endif
