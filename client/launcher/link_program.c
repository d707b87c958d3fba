/* A wheel holds no symbolic links, so its folder of links has copies of this program. It executes
 * the launcher under the name by which it was itself executed. */
#include "base/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    char self[PATH_MAX] = "", launcher[PATH_MAX];
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
        perror("kerncache: read /proc/self/exe");
        return 1;
    }
    *strrchr(self, '/') = '\0';
    if (path_format(launcher, "%s/../../../bin/kerncache", self))
        execv(launcher, argv);
    fprintf(stderr, "kerncache: execute the launcher from %s: %s\n", self, strerror(errno));
    return 1;
}
