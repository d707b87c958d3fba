#include "daemon/core/pause_point.h"

#include "base/files.h"

#include <limits.h>
#include <stdlib.h>

void pause_point(const char *name)
{
    const char *folder = getenv("KERNCACHE_PAUSE_DIR");
    char path[PATH_MAX];
    struct buf text = {0};
    struct error absent;
    if (folder && path_format(path, "%s/%s", folder, name))
        read_file(path, PATH_MAX, &text, &absent);
    buf_free(&text);
}
