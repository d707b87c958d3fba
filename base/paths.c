#include "base/paths.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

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

static bool use_chosen_folder(char *path, const char *chosen, struct error *error)
{
    if (!make_writable(chosen, error))
        return false;
    if (!realpath(chosen, path))
        return fail_errno(error, "%s", chosen);
    return true;
}

bool user_cache_folder(char *path, struct error *error)
{
    const char *chosen = getenv("KERNCACHE_DIR");
    if (chosen && *chosen) {
        if (!use_chosen_folder(path, chosen, error))
            return fail_within(error, "KERNCACHE_DIR");
        return true;
    }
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
        return true;
    if (!private_temporary_folder(path, error))
        return fail_within(error, "no cache folder; set KERNCACHE_DIR to a writable one");
    return true;
}

bool host_cache_folder(char *path, const char *cache_folder, struct error *error)
{
    struct utsname host;
    bool fits = is_network_folder(cache_folder) && !uname(&host)
                    ? path_format(path, "%s/hosts/%s", cache_folder, host.nodename)
                    : path_format(path, "%s", cache_folder);
    if (!fits)
        return fail_errno(error, "%s", cache_folder);
    return true;
}

bool on_demand_socket(char *path, const char *cache_folder, struct error *error)
{
    char folder[PATH_MAX];
    if (!host_cache_folder(folder, cache_folder, error))
        return false;
    if (!path_format(path, "%s/private/socket", folder))
        return fail_errno(error, "%s", folder);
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
