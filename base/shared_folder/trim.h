/* Keeps a shared folder within limits, by deleting the files that were used longest ago. Safe while
 * nodes use the folder, or trim it too. Blocks for as long as the mount does. Any thread. */
#ifndef BASE_SHARED_FOLDER_TRIM_H
#define BASE_SHARED_FOLDER_TRIM_H

#include "base/error.h"

#include <stdint.h>

struct trim_limits {
    uint64_t max_age_ms, max_bytes, max_files; /* 0 for no limit */
    bool dry_run;                              /* count, and delete nothing */
};

struct trim_result {
    uint64_t removed_files, removed_bytes; /* leftovers included */
    uint64_t leftovers;                    /* unfinished files of writers that died */
    uint64_t files, bytes;                 /* what stays */
};

/* Touches only files with the names of layout.h, and follows no link below `folder`. Goes on past
 * what cannot be listed or deleted, and then fails with the first such error. */
bool shared_folder_trim(const char *folder, const struct trim_limits *limits,
                        struct trim_result *result, struct error *error);

#endif
