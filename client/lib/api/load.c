/* Loading a result, or giving it a path, where the store is out of reach or mounted noexec. */
#include "base/file_info.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/api/result.h"
#include "client/lib/transport/library_lock.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
    COPY_LIFE_SECONDS = 24 * 3600
};

/* dlopen() goes by name, so a descriptor that was loaded can never be closed and used again. */
static struct loaded_module {
    struct digest digest;
    int fd;
    struct loaded_module *next;
} * loaded; /* under library_lock() */

static bool allows_exec(const char *path)
{
    struct statvfs status;
    return statvfs(path, &status) || !(status.f_flag & ST_NOEXEC);
}

static bool is_usable_in_place(const kc_result *result, size_t index)
{
    return index < kc_result_count(result) && !result->outputs.count &&
           allows_exec(result->paths[index]);
}

/* A descriptor of the output, and its digest. */
static int open_and_hash(kc_result *result, size_t index, struct digest *digest)
{
    uint64_t size;
    int fd = result_open(result, index);
    if (fd >= 0 && !digest_fd(fd, -1, UINT64_MAX, digest, &size)) {
        error_set_errno(&result->error, "read %s", kc_result_name(result, index));
        close_fd(&fd);
    }
    return fd;
}

static int find_loaded(const struct digest *digest)
{
    library_lock();
    const struct loaded_module *module = loaded;
    while (module && !digest_equal(digest, &module->digest))
        module = module->next;
    library_unlock();
    return module ? module->fd : -1;
}

/* Copies `from` to a memory file that stays open for good. -1 with the result's error set. */
static int add_loaded(kc_result *result, int from, const struct digest *digest)
{
    int fd = memory_file(kc_result_name(result, 0), "", 0, &result->error);
    if (fd < 0)
        return -1;
    struct loaded_module *module = malloc(sizeof *module);
    if (!module || !copy_bytes(from, fd)) {
        error_set_errno(&result->error, "copy %s to memory", kc_result_name(result, 0));
        free(module);
        close_fd(&fd);
        return -1;
    }
    library_lock();
    *module = (struct loaded_module){.digest = *digest, .fd = fd, .next = loaded};
    loaded = module;
    library_unlock();
    return fd;
}

static int copy_to_memory(kc_result *result)
{
    struct digest digest;
    int from = open_and_hash(result, 0, &digest);
    if (from < 0)
        return -1;
    int fd = find_loaded(&digest);
    if (fd < 0)
        fd = add_loaded(result, from, &digest);
    close_fd(&from);
    return fd;
}

void *kc_result_load(kc_result *result, int dlopen_flags)
{
    char path[PATH_MAX];
    if (is_usable_in_place(result, 0)) {
        path_format(path, "%s", result->paths[0]);
    } else {
        int fd = copy_to_memory(result);
        if (fd < 0)
            return NULL;
        /* With "./", the name differs from any under which other code has loaded this number. */
        path_format(path, "/proc/self/./fd/%d", fd);
    }
    void *module = dlopen(path, dlopen_flags & (RTLD_NOW | RTLD_LAZY) ? dlopen_flags
                                                                      : dlopen_flags | RTLD_NOW);
    if (!module)
        error_set(&result->error, ERR_LOAD, "%s", dlerror());
    return module;
}

static void remove_old_copies(const char *copies)
{
    DIR *folder = opendir(copies);
    if (!folder)
        return;
    for (struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        char path[PATH_MAX];
        struct stat status;
        struct error ignored;
        if (*item->d_name == '.' || !path_format(path, "%s/%s", copies, item->d_name))
            continue;
        if (lstat(path, &status))
            continue;
        if (status.st_mtime < time(NULL) - COPY_LIFE_SECONDS)
            remove_tree(path, &ignored);
    }
    closedir(folder);
}

static bool has_content(const char *path, const struct digest *digest)
{
    struct digest found;
    uint64_t size;
    int fd = open_to_hash(path);
    if (fd < 0)
        return false;
    bool hashed = digest_fd(fd, -1, UINT64_MAX, &found, &size);
    close_fd(&fd);
    return hashed && digest_equal(digest, &found);
}

static char *copy_into(kc_result *result, size_t index, const char *parent, struct error *error)
{
    struct digest digest;
    int fd = open_and_hash(result, index, &digest);
    if (fd < 0) {
        *error = result->error;
        return NULL;
    }
    char *copies = arena_printf(&result->arena, "%s/copies", parent);
    char *folder = arena_printf(&result->arena, "%s/%s", copies, hex(&digest, 16).text);
    char *path = arena_printf(&result->arena, "%s/%s", folder, kc_result_name(result, index));
    bool ok = !result->arena.failed;
    if (ok)
        ok = make_folders(folder, 0700, error);
    else
        *error = out_of_memory;
    if (ok)
        utimensat(AT_FDCWD, folder, NULL, 0);
    if (ok && !has_content(path, &digest)) {
        remove_old_copies(copies);
        ok = copy_file(fd, path, 0500, error);
    }
    close(fd);
    return ok ? path : NULL;
}

/* A copy in the first private folder that takes one, or NULL. */
static char *copy_to_private_folder(kc_result *result, size_t index, bool needs_exec,
                                    struct error *error)
{
    static bool (*const find_parent[])(char *, struct error *) = {private_temporary_folder,
                                                                  user_cache_folder};
    for (size_t i = 0; i < COUNT(find_parent); i++) {
        char parent[PATH_MAX];
        if (!find_parent[i](parent, error))
            continue;
        if (needs_exec && !allows_exec(parent))
            continue;
        char *path = copy_into(result, index, parent, error);
        if (path)
            return path;
    }
    return NULL;
}

const char *kc_result_shared_path(kc_result *result, size_t index)
{
    if (is_usable_in_place(result, index))
        return result->paths[index];
    if (index >= kc_result_count(result)) {
        result_open(result, index); /* sets the result's error */
        return NULL;
    }
    struct error error;
    const char *path = copy_to_private_folder(result, index, true, &error);
    if (path)
        return path;
    /* A path that cannot be executed is still better than none. */
    if (!result->outputs.count)
        return result->paths[index];
    path = copy_to_private_folder(result, index, false, &error);
    if (path)
        return path;
    result->error = error;
    error_prefix(&result->error, "no folder takes a copy of %s; set TMPDIR to a writable one",
                 kc_result_name(result, index));
    return NULL;
}
