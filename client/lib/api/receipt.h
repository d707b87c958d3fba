/* Receipts: files that say what a result was built from. With one, an adapter can tell later, and
 * without a daemon, whether a framework's own copy of the result is fresh. These block. Any thread.
 *
 * A receipt is a run of rows. Each has four fields that end in NUL: kind, name, value and stamp.
 *
 *     receipt   1
 *     output    PATH  DIGEST
 *     file      PATH  DIGEST  "SIZE MTIME_S CTIME_NS INODE", or "" if that proves nothing
 *     absent    PATH
 *     link      PATH  TARGET
 *     search    NAME  the program that $PATH led to
 *     variable  NAME  VALUE, or "" if it was not set
 *
 * client/python/kerncache/adapters/_receipts.py reads them. */
#ifndef CLIENT_LIB_API_RECEIPT_H
#define CLIENT_LIB_API_RECEIPT_H

#include "client/lib/plan/plan.h"

/* A command whose working folder holds this folder leaves its receipt there. */
#define RECEIPT_FOLDER ".kerncache-receipts"

/* Where the receipt of a command goes, in the plan's arena, or NULL if none is wanted. */
const char *receipt_path_of_command(struct plan *plan, const Wire__Product *product);

/* `asked_ns` is the time of day at which the request began. On an error there is no receipt. */
void receipt_write(struct plan *plan, const Wire__Product *product, int64_t asked_ns,
                   const char *path);

#endif
