/* Finds out whether anything but a real toolchain took part in the build, and so which variables
 * beyond the key its result may depend on:
 *   - with real tools alone, those that a specs file, nvcc.profile or an argument for nvcc's shell
 *     refers to;
 *   - with shell scripts that compose no name, each variable whose name occurs in them;
 *   - with any other program or a plugin, all variables, but the incidental ones only if their
 *     names occur in that program or in a file that it may have read. */
#ifndef RUNNER_MANIFEST_WRAPPERS_H
#define RUNNER_MANIFEST_WRAPPERS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Sets the build's `wrapper` and `variables`. Call once the commands have ended. */
void wrappers_find(struct build *build);

void wrappers_add_rows(struct build *build, struct row_list *rows);

#endif
