/* Whether an entry serves the names that this caller has for its files: see proto/aliases.h.
 * One thread per check. */
#ifndef CLIENT_LIB_CHECK_CHECK_ALIASES_H
#define CLIENT_LIB_CHECK_CHECK_ALIASES_H

#include "client/lib/check/check.h"
#include "proto/manifest.h"

/* Start from zeros. */
struct alias_check {
    size_t served; /* aliases whose actual name is not the keyed one, and that have a row */
    bool any_output;
};

bool row_is_about_alias(const struct row *row);
void check_alias_row(struct check *check, struct alias_check *aliases, const struct row *row);

/* Call after each such row was seen, with the paths that the other rows are about. */
void check_aliases(struct check *check, const struct alias_check *aliases, const char *const *paths,
                   size_t count);

#endif
