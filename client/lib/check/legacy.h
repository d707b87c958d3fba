/* Refuses an entry of release 0.1 that shows the mark of one of that release's faults.
 * docs/upgrading.md lists the marks. One thread per check. */
#ifndef CLIENT_LIB_CHECK_LEGACY_H
#define CLIENT_LIB_CHECK_LEGACY_H

#include "client/lib/check/check.h"

/* Does nothing for a newer entry, or once the check has found a difference. */
void check_legacy(struct check *check);

#endif
