#include "base/paths.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/host.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MOST_TAKEN_NAMES = 1000
};

static char own_file[PATH_MAX], prefix[PATH_MAX];
static bool prefix_found;

static void find_prefix(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(prefix, &info, (void **)&object, RTLD_DL_LINKMAP);
    if (!realpath(object && *object->l_name ? object->l_name : "/proc/self/exe", own_file))
        return;
    /* From bin/, lib/, lib/TRIPLET/ or libexec/kerncache/. */
    memcpy(prefix, own_file, sizeof prefix);
    char helpers[PATH_MAX];
    for (int level = 0; level < 4 && !prefix_found; level++) {
        char *slash = strrchr(prefix, '/');
        if (!slash)
            break;
        *slash = '\0';
        prefix_found = level && path_format(helpers, "%s/" INSTALLED_HELPERS, prefix) &&
                       access(helpers, F_OK) == 0;
    }
}

bool installed_path(char *path, const char *relative, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_prefix);
    if (!prefix_found)
        return fail(error, ERR_SYSTEM, "the installation of %s lacks " INSTALLED_HELPERS, own_file);
    if (!path_format(path, "%s/%s", prefix, relative))
        return fail_errno(error, "%s", prefix);
    return true;
}

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

const char *system_temporary_folder(void)
{
    const char *folder = absolute_variable("TMPDIR");
    return folder && access(folder, W_OK) == 0 ? folder : "/tmp";
}

static bool make_writable(const char *path, struct error *error)
{
    if (access(path, W_OK) == 0)
        return true;
    if (!make_folders(path, 0700, error))
        return false;
    if (access(path, W_OK))
        return fail_errno(error, "write to %s", path);
    return true;
}

bool private_temporary_folder(char *path, struct error *error)
{
    struct stat status;
    if (!path_format(path, "%s/kerncache-%u", system_temporary_folder(), geteuid()))
        return fail_errno(error, "$TMPDIR");
    if (!make_writable(path, error))
        return false;
    if (lstat(path, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & 077)
        return fail(error, ERR_DENIED, "%s is not a private folder of this user", path);
    return true;
}

bool make_own_folder(const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) && !make_folders(path, 0700, error))
        return false;
    if (lstat(path, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & 022)
        return fail(error, ERR_DENIED, "%s is not a private folder of this user", path);
    return true;
}

/* Another user may have taken a name, so each client counts up to the same first one that is not.
 */
static bool make_node_folder_in(char *path, const char *parent, const char *identity,
                                struct error *error)
{
    struct utsname host = {0};
    if (is_network_folder(parent))
        uname(&host);
    char name[PATH_MAX];
    if (!path_format(name, "%s %s", host.nodename, identity))
        return fail_errno(error, "%s", identity);
    struct fingerprint fingerprint = fingerprint_of(name, strlen(name));
    for (unsigned number = 0; number < MOST_TAKEN_NAMES; number++) {
        if (!path_format(path, "%s/kerncache-%u-%s-%u", parent, geteuid(),
                         hex(&fingerprint, 6).text, number))
            return fail_errno(error, "%s", parent);
        if (make_own_folder(path, error))
            return true;
        if (error->code != ERR_DENIED)
            break;
    }
    return false;
}

/* Whether a folder takes no memory, is this host's alone, and lets modules be loaded. */
static bool is_on_local_disk(const char *path)
{
    struct statfs status;
    if (statfs(path, &status))
        return false;
    return status.f_type != TMPFS_MAGIC && !(status.f_flags & ST_NOEXEC) &&
           !is_network_folder(path);
}

/* $TMPDIR comes late, since a batch system gives each job its own, and removes that. */
bool make_node_folder(char *path, const char *identity, struct error *error)
{
    const char *chosen = getenv("KERNCACHE_NODE_DIR");
    if (chosen && *chosen) {
        if (*chosen != '/')
            return fail(error, ERR_INVALID, "KERNCACHE_NODE_DIR is no absolute path: %s", chosen);
        if (!make_node_folder_in(path, chosen, identity, error))
            return fail_within(error, "KERNCACHE_NODE_DIR");
        return true;
    }
    static const char *const disks[] = {"/tmp", "/var/tmp"};
    for (size_t i = 0; i < COUNT(disks); i++)
        if (is_on_local_disk(disks[i]) && make_node_folder_in(path, disks[i], identity, error))
            return true;
    const char *others[] = {"/tmp", "/var/tmp", system_temporary_folder(), "/dev/shm"};
    for (size_t i = 0; i < COUNT(others); i++)
        if (!access(others[i], W_OK) && make_node_folder_in(path, others[i], identity, error))
            return true;
    return fail(error, ERR_SYSTEM,
                "no folder on this node takes the working store; set KERNCACHE_NODE_DIR to one");
}

static bool work_in_place(struct cache_folders *folders)
{
    path_format(folders->working, "%s", folders->named);
    return true;
}

static bool use_writable(struct cache_folders *folders, struct error *error)
{
    char real[PATH_MAX];
    if (!is_network_folder(folders->named))
        return work_in_place(folders);
    if (!realpath(folders->named, real))
        return fail_errno(error, "%s", folders->named);
    return make_node_folder(folders->working, real, error);
}

/* Two containers that share /tmp may have different caches at one path. */
static bool use_read_only(struct cache_folders *folders, struct error *error)
{
    struct stat status;
    if (stat(folders->named, &status))
        return fail_errno(error, "%s", folders->named);
    char identity[64];
    snprintf(identity, sizeof identity, "%jx:%jx", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino);
    return make_node_folder(folders->working, identity, error);
}

static bool holds_a_cache(const char *folder)
{
    static const char *const signs[] = {CACHE_TAG, INDEX_FILE, HOST_FOLDERS};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT(signs); i++)
        if (path_format(path, "%s/%s", folder, signs[i]) && !access(path, F_OK))
            return true;
    return home_store_folder(path, folder) && !access(path, F_OK);
}

bool home_store_folder(char *path, const char *cache_folder)
{
    return path_format(path, "%s/shared-%u", cache_folder, geteuid());
}

bool named_cache_folders(struct cache_folders *folders, const char *named, struct error *error)
{
    bool writable = make_writable(named, error);
    if (!writable && !holds_a_cache(named))
        return false;
    if (!realpath(named, folders->named))
        return fail_errno(error, "%s", named);
    return writable ? use_writable(folders, error) : use_read_only(folders, error);
}

static bool is_own_or_roots(const char *path)
{
    struct stat status;
    return !stat(path, &status) && (status.st_uid == geteuid() || status.st_uid == 0);
}

bool user_cache_folders(struct cache_folders *folders, struct error *error)
{
    const char *chosen = getenv("KERNCACHE_DIR");
    if (chosen && *chosen) {
        if (!named_cache_folders(folders, chosen, error))
            return fail_within(error, "KERNCACHE_DIR");
        return true;
    }
    char *path = folders->named;
    const char *caches = absolute_variable("XDG_CACHE_HOME"), *home = absolute_variable("HOME");
    bool named = false;
    if (caches)
        named = path_format(path, "%s/kerncache", caches);
    else if (home && home[1])
        named = path_format(path, "%s/.cache/kerncache", home);
    /* Under sudo, HOME may be another user's. */
    struct stat status;
    bool foreign = named && !stat(caches ? caches : home, &status) && status.st_uid != geteuid();
    if (named && !foreign && make_writable(path, error))
        return use_writable(folders, error);
    if (named && is_own_or_roots(path) && holds_a_cache(path))
        return use_read_only(folders, error);
    if (!private_temporary_folder(path, error))
        return fail_within(error, "no cache folder; set KERNCACHE_DIR to a writable one");
    return use_writable(folders, error);
}

bool user_cache_folder(char *path, struct error *error)
{
    struct cache_folders folders;
    if (!user_cache_folders(&folders, error))
        return false;
    path_format(path, "%s", access(folders.named, W_OK) ? folders.working : folders.named);
    return true;
}

bool socket_address(struct sockaddr_un *address, int *folder, const char *path, struct error *error)
{
    const int room = sizeof address->sun_path;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    *folder = -1;
    if (snprintf(address->sun_path, room, "%s", path) < room)
        return true;
    char parent[PATH_MAX];
    const char *name = path_name(path);
    if (!path_format(parent, "%.*s.", (int)(name - path), path))
        return fail_errno(error, "%s", path);
    *folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return fail_errno(error, "%s", path);
    if (snprintf(address->sun_path, room, "/proc/self/fd/%d/%s", *folder, name) < room)
        return true;
    close_fd(folder);
    return fail(error, ERR_INVALID, "a socket's path has at most %d bytes: %s", room - 1, path);
}
