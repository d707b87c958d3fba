/* Sums up which of a manifest's paths are the same folder or file. gcc and clang drop an include
 * folder that is the same as another, and skip a header with "#pragma once" that is the same as one
 * that they have read. The runner and the client make the sum alike. One thread per set. */
#ifndef PROTO_IDENTITY_H
#define PROTO_IDENTITY_H

#include "base/file_info.h"
#include "proto/manifest.h"

/* The `path` of a ROW_IDENTITY says what its `value` sums up. */
#define IDENTITY_FOLDERS "folders"             /* each ROW_FOLDER */
#define IDENTITY_OTHER_FOLDERS "other folders" /* the same without the working folder */
#define IDENTITY_HEADERS "headers"             /* each ROW_TWIN */

struct identities {
    struct arena *arena;
    struct identity *items;
    size_t count;
};

/* For a ROW_FOLDER or a ROW_TWIN, whose path is `info` now. */
void identities_add(struct identities *set, const struct row *row, const struct file_info *info);

/* The value of the ROW_IDENTITY with this path, in the arena. The order of the rows, and repeats,
 * do not matter. */
char *identities_sum(struct identities *set, const char *which);

#endif
