#include "base/old_glibc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

#if !__GLIBC_PREREQ(2, 34)
/* opendir() would allocate. */
static void close_listed(int listing, int first)
{
    _Alignas(struct dirent64) char items[4096];
    for (long size; (size = syscall(__NR_getdents64, listing, items, sizeof items)) > 0;) {
        const struct dirent64 *item;
        for (long at = 0; at < size; at += item->d_reclen) {
            item = (const struct dirent64 *)(items + at);
            int fd = (int)strtol(item->d_name, NULL, 10);
            if (*item->d_name != '.' && fd >= first && fd != listing)
                close(fd);
        }
    }
}

void closefrom(int first)
{
    if (!close_range(first, ~0U, 0)) /* Linux 5.9 */
        return;
    close(first); /* leaves room for the listing in a full table */
    int listing = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        abort(); /* as glibc does: the caller relies on these being closed */
    close_listed(listing, first);
    close(listing);
}
#endif
