/* Where the objects of a remote store lie in a shared folder. No I/O. Any thread.
 *
 *     XX/AUDIENCE.DIGEST.SUFFIX         an object; XX are the first two digits of DIGEST
 *     XX/AUDIENCE.DIGEST.outputs        the pieces AUDIENCE.DIGEST.0, .1 and so on, joined
 *     XX/AUDIENCE.DIGEST.SUFFIX.ID.part a file that the writer ID has not finished
 */
#ifndef BASE_SHARED_FOLDER_LAYOUT_H
#define BASE_SHARED_FOLDER_LAYOUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define PART_SUFFIX ".part"

enum {
    SHARD_COUNT = 256
};

struct object_file {
    char shard[sizeof "XX"];
    char name[NAME_MAX + 1];
    bool joined;    /* the object is a piece */
    uint32_t piece; /* its number, or 0 */
};

bool object_file_of(const char *object, struct object_file *file); /* false for a malformed name */

enum shared_file_kind {
    SHARED_FILE_FOREIGN,
    SHARED_FILE_OBJECT,
    SHARED_FILE_KEPT, /* a list of withdrawals, which no build would bring back */
    SHARED_FILE_PART
};

enum shared_file_kind shared_file_kind_of(const char *shard, const char *name);

#endif
