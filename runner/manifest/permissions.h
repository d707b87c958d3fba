/* The rows for what a build asked about its own rights, user and host. The runner has one thread.
 */
#ifndef RUNNER_MANIFEST_PERMISSIONS_H
#define RUNNER_MANIFEST_PERMISSIONS_H

#include "runner/manifest/relocation.h"
#include "runner/trace/trace.h"

/* Adds what access() said of `traced`, and the types in its listing, where `row` leaves them open.
 * `row` is the row of the file or folder itself. */
void permissions_add_path_rows(struct arena *arena, const struct traced_path *traced,
                               struct row row, struct row_list *rows);

void permissions_add_host_rows(const struct trace *trace, struct row_list *rows);

#endif
