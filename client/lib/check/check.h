/* Checks a candidate against the caller's own files, with its own rights. One thread per check. */
#ifndef CLIENT_LIB_CHECK_CHECK_H
#define CLIENT_LIB_CHECK_CHECK_H

#include "base/file_info.h"
#include "client/lib/plan/plan.h"
#include "client/lib/transport/connection.h"

struct check {
    struct connection *connection;
    struct deadline deadline;
    struct arena *arena;
    const struct plan *plan;
    const Wire__Candidate *candidate;

    /* Found so far. The caller frees `learned`. */
    const char *difference; /* NULL while all matches */
    struct fingerprint variant;
    bool damaged;
    struct buf learned;

    /* private */
    bytes_t stamps;
    struct unverified_file *unverified;
    size_t unverified_count;
};

/* False on an error, which is not a difference. Without `inputs`, only the outputs are checked.
 * If the store cannot be opened from here, `outputs` gets a descriptor for each. */
bool check_candidate(struct check *check, bool inputs, struct descriptors *outputs,
                     struct error *error);

/* For the check's own files. */
void check_differ(struct check *check, const void *detail, size_t size, const char *format, ...)
    PRINTF_LIKE(4);
void check_rows(struct check *check);

/* Takes the next file's stamps. If none matches, the file is left to be hashed. The strings
 * must live in the arena. */
void check_file(struct check *check, const char *path, const char *shown,
                const struct file_info *info, const uint8_t *digest);

#endif
