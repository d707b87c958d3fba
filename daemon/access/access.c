#include "daemon/access/access.h"

#include "base/host.h"
#include "base/text.h"
#include "base/user_namespace.h"
#include "daemon/access/accounts.h"
#include "daemon/access/sandbox_probe.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

static struct self self;
static bool one_user;
static const char *own_view = "";
static struct strings trees; /* empty unless the sandbox works */
static struct error no_sandbox;

/* Its arena holds the above too. Only the loop's thread changes it, and reads it unlocked. */
static struct sharing sharing;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_trees(struct arena *arena, struct strings *list, struct error *error)
{
    for (size_t i = 0; i < settings->sandbox_trees.count; i++) {
        char *tree = arena_strdup(arena, settings->sandbox_trees.items[i]);
        path_tidy(tree);
        if (*tree != '/' || !is_plain_path(tree + 1))
            return fail(error, ERR_INVALID, "sandbox-trees: '%s' is no whole path below /", tree);
        if (!strings_contain(list->items, list->count, tree))
            strings_add(arena, list, tree);
    }
    return true;
}

static void find_sandbox(const char *cache_dir)
{
    struct strings wanted = {0};
    trees = wanted;
    if (one_user)
        error_set(&no_sandbox, ERR_INVALID, "this daemon serves one user, and needs none");
    else if (!settings->sandbox)
        error_set(&no_sandbox, ERR_INVALID, "the setting sandbox is off");
    else if (read_trees(&sharing.arena, &wanted, &no_sandbox) &&
             sandbox_probe(&wanted, cache_dir, &no_sandbox))
        trees = wanted;
    else
        log_warning("no sandbox, so each user builds for itself: %s", no_sandbox.message);
}

bool access_configure(bool private_socket, const char *cache_dir, struct error *error)
{
    /* Where only our own user can reach the socket, an unmapped uid can only be that user's. */
    self = (struct self){.uid = geteuid(), .unmapped = private_socket ? (uid_t)-1 : unmapped_uid()};
    one_user = !self.uid || private_socket;
    struct sharing next = {0};
    accounts_resolve(&self, &next);
    own_view = host_view(&next.arena);
    pthread_mutex_lock(&lock);
    arena_free(&sharing.arena);
    sharing = next;
    pthread_mutex_unlock(&lock);
    find_sandbox(cache_dir);
    return !sharing.arena.failed || fail_memory(error);
}

bool access_serves_one_user(void)
{
    return one_user;
}

const char *access_sandbox_problem(void)
{
    return trees.count ? NULL : no_sandbox.message;
}

bool access_identify(int socket, const char *tenant, struct peer *peer, struct error *error)
{
    struct ucred credentials;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}))
        return fail_errno(error, "identify the caller");
    if (!policy_identify(&self, tenant, credentials.uid, peer, error))
        return false;
    peer->pid = credentials.pid;
    peer->administrator = peer->own || strings_contain(sharing.administrators.items,
                                                       sharing.administrators.count, peer->scope);
    return true;
}

bool access_may_use(const struct peer *peer, const char *scope, const Wire__Request *request)
{
    pthread_mutex_lock(&lock);
    bool may = policy_may_use(&sharing, peer->scope, scope, request);
    pthread_mutex_unlock(&lock);
    return may;
}

/* The node's entries are made of users' sources, and so only for those who can send the same. */
bool access_may_see(const struct peer *peer, const char *scope)
{
    return peer->administrator || !strcmp(peer->scope, scope);
}

bool access_may_change(const struct peer *peer, const char *scope)
{
    return access_may_see(peer, scope);
}

/* Only a hint that our build would pass the caller's check. A hardened service has a mount
 * namespace of its own, so that part of the view is left out. */
static bool has_our_root(const char *view)
{
    const char *theirs = strchr(view, ':'), *ours = strchr(own_view, ':');
    return theirs && ours && !strcmp(theirs, ours);
}

enum build_location access_build_location(const struct peer *peer, const Wire__Request *request,
                                          const Wire__Build *build)
{
    if (!build->context || request->kind != WIRE__KIND__KIND_MODULE)
        return BUILD_IN_CLIENT;
    if (peer->own && *own_view && !strcmp(build->view, own_view))
        return BUILD_IN_DAEMON;
    return !peer->own && trees.count && has_our_root(build->view) &&
                   policy_fits_sandbox(&trees, request, build->context)
               ? BUILD_IN_SANDBOX
               : BUILD_IN_CLIENT;
}

const char *access_scope(const struct peer *peer, enum build_location site)
{
    return site == BUILD_IN_SANDBOX ? SCOPE_NODE : peer->scope;
}

void access_confine(enum build_location site, Wire__Run *run, struct arena *arena)
{
    if (site != BUILD_IN_SANDBOX)
        return;
    for (size_t i = 0; i < trees.count; i++)
        ARENA_PUSH(arena, run->sandbox, run->n_sandbox, arena_strdup(arena, trees.items[i]));
    /* If a reload took the sandbox away while the job waited, the job must not run at all. */
    arena->failed |= !trees.count;
}
