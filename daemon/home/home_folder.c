#include "daemon/home/home_folder.h"

#include "base/file_info.h"
#include "base/files.h"
#include "daemon/store/cache_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY_FOLDER "key"
#define KEY_FILE "secret"

enum {
    LARGEST_KEY_FILE = 4096
};

static bool write_new_key(const char *folder, struct error *error)
{
    char path[PATH_MAX];
    struct key_pair pair;
    crypto_sign_keypair(pair.public.bytes, pair.secret);
    path_format(path, "%s/" KEY_FILE, folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "create %s", path);
    bool ok = true;
    if (dprintf(fd, "%s\n", secret_key_text(&pair).text) <= 0 || fsync(fd))
        ok = fail_errno(error, "write %s", path);
    close_fd(&fd);
    return ok;
}

/* A rename does not replace a folder that has a file in it, so one node's key wins without a lock.
 */
static bool make_key(const char *home, struct error *error)
{
    char made[PATH_MAX], wanted[PATH_MAX];
    path_format(wanted, "%s/" KEY_FOLDER, home);
    path_format(made, "%s.XXXXXX", wanted);
    if (!mkdtemp(made))
        return fail_errno(error, "create a folder in %s", home);
    bool ok = write_new_key(made, error);
    if (ok && rename(made, wanted) && errno != EEXIST && errno != ENOTEMPTY)
        ok = fail_errno(error, "create %s", wanted);
    struct error ignored;
    remove_tree(made, &ignored);
    return ok;
}

/* Where nothing can be added, it does no harm that others can read. */
static mode_t forbidden_rights(const struct home_folder *home)
{
    return home->writable ? S_IRWXG | S_IRWXO : S_IWGRP | S_IWOTH;
}

static bool check_folder(const struct home_folder *home, struct error *error)
{
    int fd = open(home->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "%s", home->path);
    bool ok = cache_dir_trusts(fd, home->path, forbidden_rights(home), error);
    close_fd(&fd);
    return ok;
}

static bool read_key(struct home_folder *home, struct error *error)
{
    char path[PATH_MAX];
    path_format(path, "%s/" KEY_FOLDER "/" KEY_FILE, home->path);
    int fd = open_to_hash(path);
    if (fd < 0)
        return fail_errno(error, "%s", path);
    struct buf text = {0};
    bool ok = cache_dir_trusts(fd, path, forbidden_rights(home), error);
    if (ok && !read_all(fd, LARGEST_KEY_FILE, &text, error))
        ok = fail_within(error, "%s", path);
    if (ok && !key_pair_parse(buf_text(&text), &home->key, error))
        ok = fail_within(error, "%s", path);
    buf_free(&text);
    close_fd(&fd);
    return ok;
}

static bool prepare(struct home_folder *home, struct error *error)
{
    if (!make_folders(home->path, 0700, error))
        return false;
    home->writable = access(home->path, W_OK) == 0;
    if (!check_folder(home, error))
        return false;
    if (read_key(home, error))
        return true;
    if (error->system != ENOENT || !home->writable)
        return false;
    if (!cache_dir_tag(home->path, error))
        return false;
    if (!make_key(home->path, error))
        return false;
    return read_key(home, error);
}

/* A host on which the cache folder is local, such as the file server, joins a store that exists. */
static bool is_wanted(const char *path)
{
    if (!access(path, F_OK))
        return true;
    if (!cache_dir_is_on_node())
        return false;
    return !access(cache_dir_named(), W_OK) || errno == ENOENT;
}

void home_folder_open(struct home_folder *home)
{
    *home = (struct home_folder){0};
    home_store_folder(home->path, cache_dir_named());
    if (is_wanted(home->path))
        home->usable = prepare(home, &home->problem);
    else
        home->path[0] = '\0';
    home->writable &= home->usable;
}
