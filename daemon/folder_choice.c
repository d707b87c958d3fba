#include "daemon/folder_choice.h"

#include "base/files.h"
#include "base/host.h"
#include "daemon/core/settings.h"
#include "daemon/server/listener.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool follow_client(struct cache_folders *folders, const char *node_folder,
                          struct error *error)
{
    if (!path_format(folders->named, "%s", settings->cache_dir))
        return fail_errno(error, "cache-dir");
    if (!path_format(folders->working, "%s", *node_folder ? node_folder : folders->named))
        return fail_errno(error, "--node-folder");
    return true;
}

/* A service's store stays where its operator put it, and where other users can reach it. On a
 * network filesystem, a lock may not keep out another host. */
static bool choose_for_service(struct folder_choice *choice, struct error *error)
{
    struct utsname host = {0};
    uname(&host);
    char *path = choice->folders.named;
    choice->per_host = is_network_folder(settings->cache_dir);
    bool fits = choice->per_host ? path_format(path, "%s/" HOST_FOLDERS "/%s", settings->cache_dir,
                                               host.nodename)
                                 : path_format(path, "%s", settings->cache_dir);
    if (!fits)
        return fail_errno(error, "cache-dir");
    memcpy(choice->folders.working, path, PATH_MAX);
    return true;
}

bool folder_choice_make(struct folder_choice *choice, const char *node_folder, struct error *error)
{
    const char *named = settings->cache_dir;
    choice->per_host = false;
    if (!*named)
        return user_cache_folders(&choice->folders, error);
    if (node_folder)
        return follow_client(&choice->folders, node_folder, error);
    if (!make_folders(named, 0755, error))
        return false;
    if (listener_is_named_in(settings) && !access(named, W_OK))
        return choose_for_service(choice, error);
    return named_cache_folders(&choice->folders, named, error);
}
