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

    bytes_t stamps; /* starts as the candidate's; each file that is checked takes its own off */

    /* private */
    struct unverified_file *unverified;
    size_t unverified_count;
};

/* A check is check_rows() or check_skip_inputs(), and then check_contents(). */
void check_skip_inputs(struct check *check);

/* Hashes the inputs that check_file() left, and checks the outputs. False on an error, which is not
 * a difference. If the store cannot be opened from here, `outputs` gets a descriptor for each.
 * If all matches, the candidate's outputs get the caller's names in place of the keyed ones. */
bool check_contents(struct check *check, struct descriptors *outputs, struct error *error);

/* Records why the candidate does not match. Callers that find the same `detail` can share a build.
 */
void check_differ(struct check *check, const void *detail, size_t size, const char *format, ...)
    PRINTF_LIKE(4);

/* Takes the next file's stamps. If none matches, the file is left to be hashed. The strings
 * must live in the arena. */
void check_file(struct check *check, const char *path, const char *shown,
                const struct file_info *info, const uint8_t *digest);

#endif
