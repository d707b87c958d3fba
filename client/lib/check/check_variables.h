/* Checks a row of proto/variables.h against the caller's environment. One thread per check. */
#ifndef CLIENT_LIB_CHECK_CHECK_VARIABLES_H
#define CLIENT_LIB_CHECK_CHECK_VARIABLES_H

#include "client/lib/check/check.h"
#include "proto/manifest.h"

bool row_is_about_variables(const struct row *row);
void check_variables(struct check *check, const struct row *row);

#endif
