/* Reads and writes the objects in a shared folder, without locks: a file is written under another
 * name, and then renamed. New files and folders get the mode and the group of the shared folder.
 *
 * These block for as long as the mount does, and the caller's umask must be 0. */
#ifndef BASE_SHARED_FOLDER_OBJECTS_H
#define BASE_SHARED_FOLDER_OBJECTS_H

#include "base/buf.h"

#include <stdint.h>

struct shared_object {
    const char *folder, *name;
    size_t piece_size; /* of every piece but the last, and the most that another object has */
};

/* Appends the object to `content`, and marks its file as used. */
bool shared_object_read(const struct shared_object *object, struct buf *content, bool *found,
                        struct error *error);

/* Pieces come in order and from one `writer`, with `more` set for all but the last. No reader sees
 * any of them before the last. ERR_MISS if the earlier ones have gone. */
bool shared_object_write(const struct shared_object *object, const struct buf *content,
                         uint64_t writer, bool more, struct error *error);

/* A missing object counts as deleted. A piece takes the other pieces with it. */
bool shared_object_delete(const struct shared_object *object, struct error *error);

#endif
