/* Asks the compiler whether SOURCE_DATE_EPOCH fixes its __DATE__ and __TIME__. gcc obeys the
 * variable, and clang does from version 16. */
#ifndef RUNNER_EXEC_EPOCH_H
#define RUNNER_EXEC_EPOCH_H

#include "runner/exec/build.h"

bool epoch_is_obeyed(const struct build *build, const char *compiler);

#endif
