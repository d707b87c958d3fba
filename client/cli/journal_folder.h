/* The folder of a user's journals, which `run` adds to and `report` reads. Main thread. */
#ifndef CLIENT_CLI_JOURNAL_FOLDER_H
#define CLIENT_CLI_JOURNAL_FOLDER_H

#include "base/arena.h"

#include <stdint.h>

struct journal_file {
    const char *name, *path;
    int64_t written_ns;
    uint64_t size;
};

/* The one that was written last comes first. */
bool journal_folder_list(struct arena *arena, struct journal_file **files, size_t *count,
                         struct error *error);

/* Removes the oldest journals, starts one for `command`, and names it in the environment. Returns
 * its name. After an error, the environment names none. */
const char *journal_folder_add(struct arena *arena, char **command, struct error *error);

/* The name of the journal under which this process runs, or "". */
const char *journal_folder_current(void);

#endif
