#include "runner/trace/writer_mark.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>

int writer_mark_open_folder(const char *path)
{
    char folder[PATH_MAX];
    path_format(folder, "%.*s", (int)(path_name(path) - path), path);
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static struct flock byte_of(const char *path, short type)
{
    const char *name = path_name(path);
    uint64_t number = fingerprint_number(name, strlen(name));
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(number >> 2), .l_len = 1};
}

void writer_mark_set(int folder, const char *path)
{
    struct flock mark = byte_of(path, F_RDLCK);
    fcntl(folder, F_OFD_SETLK, &mark);
}

bool writer_mark_of_another(int folder, const char *path)
{
    struct flock found = byte_of(path, F_WRLCK);
    return !fcntl(folder, F_OFD_GETLK, &found) && found.l_type != F_UNLCK && found.l_len == 1;
}
