/* The `kerncache` that a wheel puts on PATH: it executes the real one, inside the package.
 *
 * A console script would start Python first, which takes ten times as long as a hit. The real
 * program cannot lie here itself, as a wheel does not know the way from its scripts to its
 * libraries. This one needs only libc. */
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Where installers put packages, seen from the folder above the one for scripts. */
static const char *const package_folders[] = {
    "lib/python3*/site-packages", "lib64/python3*/site-packages", "lib/python3*/dist-packages",
    ".", /* pip install --target */
};

/* Returns if no such folder has this version: Pythons that share a prefix may have others. */
static void execute_from(const char *prefix, const char *folders, char **argv)
{
    char pattern[PATH_MAX], program[PATH_MAX];
    glob_t found = {0};
    if (path_format(pattern, "%s/%s/kerncache-" KERNCACHE_VERSION ".dist-info", prefix, folders))
        glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        *strrchr(found.gl_pathv[i], '/') = '\0';
        if (!path_format(program, "%s/kerncache/_prefix/bin/kerncache", found.gl_pathv[i]))
            continue;
        execv(program, argv);
        fprintf(stderr, "kerncache: execute %s: %s\n", program, strerror(errno));
    }
    globfree(&found);
}

int main(int argc, char **argv)
{
    (void)argc;
    char self[PATH_MAX] = "", prefix[2 * PATH_MAX], *end = prefix;
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
        perror("kerncache: read /proc/self/exe");
        return 1;
    }
    for (int up = 0; up < 2 && strrchr(self, '/'); up++)
        *strrchr(self, '/') = '\0';
    for (const char *at = self; *at; at++) {
        if (strchr("*?[\\", *at))
            *end++ = '\\';
        *end++ = *at;
    }
    *end = '\0';
    for (size_t i = 0; i < COUNT(package_folders); i++)
        execute_from(prefix, package_folders[i], argv);
    fprintf(stderr,
            "kerncache: found no Python package kerncache " KERNCACHE_VERSION " below %s/; "
            "use 'python -m kerncache'\n",
            self);
    return 1;
}
