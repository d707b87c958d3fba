/* Whole-file reads, writes and folder trees. These block. Any thread. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/arena.h"
#include "base/buf.h"

#include <dirent.h>
#include <sys/types.h>

/* Append to `out`. More than `limit` bytes is ERR_LIMIT. */
bool read_all(int fd, size_t limit, struct buf *out, struct error *error);
bool read_file(const char *path, size_t limit, struct buf *out, struct error *error);

bool write_all(int fd, const void *data, size_t size); /* false with errno */

/* Put a file in place whole or not at all. `mode` is subject to the umask. copy_file() reads
 * `from` from its start, leaves its offset alone, and shares blocks where the filesystem can. */
bool write_file(const char *path, const void *data, size_t size, mode_t mode, struct error *error);
bool copy_file(int from, const char *path, mode_t mode, struct error *error);
bool copy_bytes(int from, int to); /* false with errno */

/* A descriptor of an unnamed file in memory with this content, or -1. */
int memory_file(const char *name, const void *data, size_t size, struct error *error);

bool make_folders(const char *path, mode_t mode, struct error *error);

/* Removes a file or a tree, and follows no link. What is not there counts as removed. */
bool remove_tree(const char *path, struct error *error);

/* Formats into PATH_MAX bytes. False, with errno ENAMETOOLONG, if that is too few. */
bool path_format(char *path, const char *format, ...) PRINTF_LIKE(2);

/* `path` with the links and ".." of its folder resolved, or as it is if that folder is missing. */
char *path_with_real_folder(struct arena *arena, const char *path);

void close_fd(int *fd); /* takes -1, leaves -1, and keeps errno */

/* opendir(), through an open() that ThreadSanitizer sees. It misses libuv's close(), and would take
 * a descriptor that is used again for a race. */
DIR *open_folder(const char *path);

#endif
