/* clang's precompiled header holds the size and time of each file that went into it, and clang
 * refuses the header once one differs. So for a build that makes or uses one, these are inputs. */
#ifndef RUNNER_MANIFEST_FILE_TIMES_H
#define RUNNER_MANIFEST_FILE_TIMES_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

void file_times_add_rows(struct build *build, struct row_list *rows);

#endif
