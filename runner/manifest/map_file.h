/* A whole file in memory, for the scans of the manifest. */
#ifndef RUNNER_MANIFEST_MAP_FILE_H
#define RUNNER_MANIFEST_MAP_FILE_H

#include <sys/mman.h>
#include <sys/stat.h>

/* Maps a whole file, which munmap() releases if `*size` is not 0. NULL with errno. */
static inline char *map_file(int fd, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status))
        return NULL;
    *size = status.st_size;
    char *bytes = *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    return bytes == MAP_FAILED ? NULL : bytes;
}

#endif
