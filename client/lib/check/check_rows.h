/* Compares each row of a candidate's manifest with what is there now. One thread per check. */
#ifndef CLIENT_LIB_CHECK_CHECK_ROWS_H
#define CLIENT_LIB_CHECK_CHECK_ROWS_H

#include "client/lib/check/check.h"

/* Stops at the first difference. The contents of files are left to check_contents(). */
void check_rows(struct check *check);

#endif
