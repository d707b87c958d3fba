/* Finds the marks of release 0.1's faults that show in an entry itself. Neither the daemon nor a
 * client serves such an entry. docs/upgrading.md lists the marks, and client/lib/check/legacy.c has
 * those that take a file to see. No I/O. Any thread. */
#ifndef LEGACY_MARKS_H
#define LEGACY_MARKS_H

#include "proto/frame.h"

/* Whether the runner of release 0.1 recorded the product. */
bool legacy_recorded(const Wire__Request *request, const Wire__Product *product);

/* Why the entry may not be served, or NULL. */
const char *legacy_mark(const Wire__Request *request, const Wire__Product *product);

#endif
