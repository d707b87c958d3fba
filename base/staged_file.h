/* A file that is written under a temporary name beside its path, and then renamed, so that readers
 * see all of the file or none. One thread per file. Each function fails with false and errno. */
#ifndef BASE_STAGED_FILE_H
#define BASE_STAGED_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct staged_file {
    int fd;                   /* open for writing, or -1 */
    const char *path;         /* the caller's string, which must outlive the struct */
    char temporary[PATH_MAX]; /* "" while there is no temporary file */
};

/* `mode` is subject to the umask. */
bool staged_file_open(struct staged_file *file, const char *path, mode_t mode);

/* Optional: finds a late write error, such as NFS reports, before any file is renamed. */
bool staged_file_close(struct staged_file *file);

/* Closes the file, and renames it to its path. */
bool staged_file_commit(struct staged_file *file);

/* The same where the path is a regular file already, but faster: when rename() replaces a file,
 * ext4 first starts to write the new file out, which takes three times as long as the copy. */
bool staged_file_commit_unflushed(struct staged_file *file);

/* Removes the temporary file. Does nothing after a commit or a failed open. Keeps errno. */
void staged_file_discard(struct staged_file *file);

#endif
