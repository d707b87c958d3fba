#include "toolchain/program.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40, /* in a row, as in the kernel */
    REMEMBERED_COMPILERS = 16
};

/* The first 8 bytes of the stamps of files that are not the launcher. A rename changes a file's
 * stamp, so an entry stays true. Atomic, so that neither threads nor fork() need a lock. */
static _Atomic uint64_t known_compilers[REMEMBERED_COMPILERS];

const char *program_search_path(void)
{
    const char *path = getenv("PATH");
    return path ? path : "/bin:/usr/bin";
}

char *program_compiler_path(struct arena *arena)
{
    const char *path = program_search_path();
    if (!strstr(path, LINKS_FOLDER))
        return arena_strdup(arena, path);
    struct strings folders = strings_split(arena, path, ':'), kept = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!ends_with(folders.items[i], LINKS_FOLDER) &&
            !ends_with(folders.items[i], LINKS_FOLDER "/"))
            strings_add(arena, &kept, folders.items[i]);
    /* An empty list would mean the working folder. */
    return kept.count ? strings_join(arena, kept.items, kept.count, ":") : "/dev/null";
}

const char *program_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Only links in a path's last component can change the file's name, so this needs fewer system
 * calls than realpath(). A wheel's folder of links holds programs that stand for links. */
static bool links_to_launcher_name(const char *path)
{
    char current[PATH_MAX], target[PATH_MAX];
    if (!path_format(current, "%s", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t size = readlink(current, target, sizeof target);
        if (size <= 0)
            break;
        size_t kept = *target == '/' ? 0 : (size_t)(path_name(current) - current);
        if (kept + size >= sizeof current)
            return false;
        *(char *)mempcpy(current + kept, target, size) = '\0';
    }
    return !strcmp(path_name(current), LAUNCHER_NAME) || strstr(current, LINKS_FOLDER "/");
}

/* `info` is what file_stat() gave for `path`. */
static bool is_launcher(const char *path, const struct file_info *info)
{
    if (info->type != FILE_TYPE_REGULAR)
        return false;
    uint64_t stamp;
    memcpy(&stamp, &info->stamp, sizeof stamp);
    _Atomic uint64_t *known = &known_compilers[stamp % REMEMBERED_COMPILERS];
    if (*known == stamp)
        return false;
    if (links_to_launcher_name(path))
        return true;
    struct file_info own = file_stat(AT_FDCWD, "/proc/self/exe", 0);
    if (same_stamp(info, &own)) /* a copy or a hard link */
        return true;
    *known = stamp;
    return false;
}

bool program_is_launcher(const char *path)
{
    struct file_info info = file_stat(AT_FDCWD, path, 0);
    return is_launcher(path, &info);
}

/* Whether the file is the launcher under a compiler's name. */
static bool is_launcher_link(const char *path, const struct file_info *info)
{
    return strcmp(path_name(path), LAUNCHER_NAME) && is_launcher(path, info);
}

static char *from_working_folder(struct arena *arena, const char *name)
{
    char cwd[PATH_MAX] = "";
    if (*name != '/' && !getcwd(cwd, sizeof cwd))
        return NULL;
    return path_absolute(arena, cwd, name);
}

/* The absolute path of an executable file that is not one of the launcher's links, or NULL. */
static char *real_program(struct arena *arena, const char *path)
{
    struct file_info info = file_stat(AT_FDCWD, path, 0);
    if (!info.executable || is_launcher_link(path, &info))
        return NULL;
    return from_working_folder(arena, path);
}

static char *search(struct arena *arena, const char *name)
{
    for (const char *at = program_compiler_path(arena);; at++) {
        int size = (int)strcspn(at, ":");
        char path[PATH_MAX];
        /* An empty item of $PATH means the working folder. */
        bool fits = path_format(path, "%.*s/%s", size ? size : 1, size ? at : ".", name);
        char *program = fits ? real_program(arena, path) : NULL;
        at += size;
        if (program || !*at)
            return program;
    }
}

char *program_behind(struct arena *arena, const char *link)
{
    char choice[PATH_MAX];
    const char *name = path_name(link);
    ssize_t size = readlink(arena_printf(arena, "%.*s" LINKS_CHOICE, (int)(name - link), link),
                            choice, sizeof choice);
    if (size > 0)
        name = arena_strndup(arena, choice, size);
    return strchr(name, '/') ? real_program(arena, name) : search(arena, name);
}

char *program_find(struct arena *arena, const char *name)
{
    if (!strchr(name, '/'))
        return search(arena, name);
    struct file_info info = file_stat(AT_FDCWD, name, 0);
    if (!info.executable)
        return NULL;
    if (is_launcher_link(name, &info))
        return program_behind(arena, name);
    return from_working_folder(arena, name);
}

const char *program_path_problem(const char *path)
{
    return access(path, F_OK) ? "does not exist" : "is not an executable file";
}
