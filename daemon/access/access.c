#include "daemon/access/access.h"

#include "base/host.h"
#include "base/text.h"
#include "base/user_namespace.h"
#include "daemon/access/accounts.h"
#include "daemon/access/sandbox_probe.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct access_rules {
    struct daemon_identity self;
    bool one_user;
    const char *daemon_view;
    struct strings trees; /* empty unless the sandbox works */
    struct error no_sandbox;
    struct sharing sharing; /* its arena also holds `daemon_view` and `trees` */
};

/* Only the loop thread changes `rules`, so that thread reads it without `lock`. */
static struct access_rules rules = {.daemon_view = ""};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_trees(const struct settings *from, struct arena *arena, struct strings *list,
                       struct error *error)
{
    for (size_t i = 0; i < from->sandbox_trees.count; i++) {
        char *tree = arena_strdup(arena, from->sandbox_trees.items[i]);
        path_tidy(tree);
        if (*tree != '/' || !is_plain_path(tree + 1))
            return fail(error, ERR_INVALID, "sandbox-trees: '%s' is no whole path below /", tree);
        if (!strings_contain(list->items, list->count, tree))
            strings_add(arena, list, tree);
    }
    return true;
}

static bool try_sandbox(struct access_rules *next, const struct settings *from,
                        const char *cache_dir)
{
    struct strings wanted = {0};
    if (!read_trees(from, &next->sharing.arena, &wanted, &next->no_sandbox))
        return false;
    if (!sandbox_probe(&wanted, cache_dir, &next->no_sandbox))
        return false;
    next->trees = wanted;
    return true;
}

static void find_sandbox(struct access_rules *next, const struct settings *from,
                         const char *cache_dir)
{
    if (next->one_user)
        error_set(&next->no_sandbox, ERR_INVALID, "this daemon serves one user, and needs none");
    else if (!from->sandbox)
        error_set(&next->no_sandbox, ERR_INVALID, "the setting sandbox is off");
    else if (!try_sandbox(next, from, cache_dir))
        log_warning("no sandbox, so each user builds for itself: %s", next->no_sandbox.message);
}

struct access_rules *access_read(const struct settings *from, bool private_socket,
                                 const char *cache_dir)
{
    struct access_rules *next = calloc(1, sizeof *next);
    if (!next)
        return NULL;
    /* Where only the daemon's user can reach the socket, an unmapped uid can only be that user's.
     */
    next->self = (struct daemon_identity){.uid = geteuid(),
                                          .unmapped = private_socket ? (uid_t)-1 : unmapped_uid()};
    next->one_user = !next->self.uid || private_socket;
    accounts_resolve(from, &next->self, &next->sharing);
    next->daemon_view = host_view(&next->sharing.arena);
    find_sandbox(next, from, cache_dir);
    return next;
}

bool access_use(struct access_rules *next, struct error *error)
{
    if (!next)
        return fail_memory(error);
    pthread_mutex_lock(&lock);
    arena_free(&rules.sharing.arena);
    rules = *next;
    pthread_mutex_unlock(&lock);
    free(next);
    if (rules.sharing.arena.failed)
        return fail_memory(error);
    return true;
}

bool access_serves_one_user(void)
{
    return rules.one_user;
}

const char *access_sandbox_problem(void)
{
    return rules.trees.count ? NULL : rules.no_sandbox.message;
}

bool access_identify(int socket, const char *tenant, struct peer *peer, struct error *error)
{
    struct ucred credentials;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}))
        return fail_errno(error, "identify the caller");
    if (!policy_identify(&rules.self, tenant, credentials.uid, peer, error))
        return false;
    peer->pid = credentials.pid;
    peer->administrator =
        peer->own || strings_contain(rules.sharing.administrators.items,
                                     rules.sharing.administrators.count, peer->scope);
    return true;
}

bool access_may_use(const struct peer *peer, const char *scope, const Wire__Request *request)
{
    pthread_mutex_lock(&lock);
    bool may = policy_may_use(&rules.sharing, peer->scope, scope, request);
    pthread_mutex_unlock(&lock);
    return may;
}

/* An entry in SCOPE_NODE shows the sources that some user sent. So only administrators see it;
 * others get it by sending the same sources. */
bool access_may_see(const struct peer *peer, const char *scope)
{
    return peer->administrator || !strcmp(peer->scope, scope);
}

bool access_may_change(const struct peer *peer, const char *scope)
{
    return access_may_see(peer, scope);
}

/* Only a hint that the daemon's build would pass the caller's check. A hardened service has a mount
 * namespace of its own, so that part of the view is left out. */
static bool has_daemons_root(const char *view)
{
    const char *client_root = strchr(view, ':'), *daemon_root = strchr(rules.daemon_view, ':');
    return client_root && daemon_root && !strcmp(client_root, daemon_root);
}

enum build_location access_build_location(const struct peer *peer, const Wire__Request *request,
                                          const Wire__Build *build)
{
    if (!build->context || request->kind != WIRE__KIND__KIND_MODULE)
        return BUILD_IN_CLIENT;
    if (peer->own && *rules.daemon_view && !strcmp(build->view, rules.daemon_view))
        return BUILD_IN_DAEMON;
    if (peer->own || !rules.trees.count || !has_daemons_root(build->view))
        return BUILD_IN_CLIENT;
    if (!policy_fits_sandbox(&rules.trees, request, build->context))
        return BUILD_IN_CLIENT;
    return BUILD_IN_SANDBOX;
}

const char *access_scope(const struct peer *peer, enum build_location location)
{
    return location == BUILD_IN_SANDBOX ? SCOPE_NODE : peer->scope;
}

void access_confine(enum build_location location, Wire__Run *run, struct arena *arena)
{
    if (location != BUILD_IN_SANDBOX)
        return;
    for (size_t i = 0; i < rules.trees.count; i++)
        ARENA_PUSH(arena, run->sandbox, run->n_sandbox, arena_strdup(arena, rules.trees.items[i]));
    /* If a reload took the sandbox away while the job waited, the job must not run at all. */
    arena->failed |= !rules.trees.count;
}
