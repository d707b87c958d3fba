/* Adds the rows that record which folders, and which equal headers, were the same. */
#ifndef RUNNER_MANIFEST_SAMENESS_H
#define RUNNER_MANIFEST_SAMENESS_H

#include "proto/identity.h"
#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* Start with only `identities.arena` set. */
struct sameness {
    struct identities identities;
    struct read_file *files;
    size_t file_count;
};

/* Call with each row about a path. `info` must last until sameness_add_rows(). */
void sameness_note(struct sameness *sameness, const struct row *row,
                   const struct traced_path *traced, const struct file_info *info);

void sameness_add_rows(struct sameness *sameness, const struct build *build, struct row_list *rows);

#endif
