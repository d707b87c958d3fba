#include "daemon/server/access.h"

#include "proto/host.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static char own_view[64];

bool access_configure(struct error *error)
{
    struct arena arena = {0};
    snprintf(own_view, sizeof own_view, "%s", host_view(&arena));
    bool ok = !arena.failed || fail_memory(error);
    arena_free(&arena);
    return ok;
}

bool access_identify(int socket, const char *tenant, struct peer *peer, struct error *error)
{
    (void)tenant;
    struct ucred credentials;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}))
        return fail_errno(error, "identify the caller");
    bool own = credentials.uid == geteuid();
    if (!own && geteuid() == 0)
        return fail(error, ERR_DENIED, "this daemon runs as root, and so serves root alone");
    *peer = (struct peer){credentials.uid, credentials.pid, SCOPE_OWN, .own = own,
                          .administrator = own};
    if (!own)
        snprintf(peer->scope, sizeof peer->scope, "user-%u", credentials.uid);
    peer->user = (uint64_t)credentials.uid + 1;
    return true;
}

bool access_may_use(const struct peer *peer, const char *scope, const Wire__Request *request)
{
    (void)request;
    return !strcmp(peer->scope, scope);
}

bool access_may_see(const struct peer *peer, const char *scope)
{
    return peer->administrator || !strcmp(peer->scope, scope);
}

bool access_may_change(const struct peer *peer, const char *scope)
{
    return access_may_see(peer, scope);
}

enum site access_site(const struct peer *peer, const Wire__Request *request,
                      const Wire__Build *build)
{
    bool same_files = *own_view && !strcmp(build->view, own_view);
    return peer->own && same_files && build->context && request->kind == WIRE__KIND__KIND_MODULE
               ? SITE_DAEMON
               : SITE_LEASE;
}

const char *access_scope(const struct peer *peer, enum site site)
{
    return site == SITE_SANDBOX ? SCOPE_NODE : peer->scope;
}

void access_confine(enum site site, Wire__Run *run, struct arena *arena)
{
    (void)site, (void)run, (void)arena;
}
