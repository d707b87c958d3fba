/* Decides whether an entry serves other names for its files than the build had, and puts the keyed
 * names into the entry: see proto/aliases.h. */
#ifndef RUNNER_MANIFEST_NAMES_H
#define RUNNER_MANIFEST_NAMES_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Call once `rows` has all the rows about paths. */
void names_add_rows(struct build *build, const struct relocation *relocation,
                    struct row_list *rows);

#endif
