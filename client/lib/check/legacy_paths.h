/* The marks by which an entry of release 0.1 may hold another folder's result. Such an entry does
 * not say where it was built, so it is refused in that folder too. One thread per check. */
#ifndef CLIENT_LIB_CHECK_LEGACY_PATHS_H
#define CLIENT_LIB_CHECK_LEGACY_PATHS_H

#include "client/lib/check/check.h"

/* Why the entry is refused, or NULL. Call once its rows have matched. */
const char *legacy_paths_mark(struct check *check);

#endif
