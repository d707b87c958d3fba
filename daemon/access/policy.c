#include "daemon/access/policy.h"

#include "base/text.h"
#include "proto/request.h"
#include "proto/slots.h"

#include <stdio.h>
#include <stdlib.h>

#define USER_PREFIX "user-"

bool policy_is_tenant(const char *name)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    return size && size <= LONGEST_TENANT && !name[size];
}

void policy_scope(char scope[SCOPE_SIZE], const struct daemon_identity *self, const char *tenant,
                  uid_t uid)
{
    if (*tenant)
        snprintf(scope, SCOPE_SIZE, "tenant-%s-%u", tenant, uid);
    else if (uid == self->uid)
        snprintf(scope, SCOPE_SIZE, SCOPE_OWN);
    else
        snprintf(scope, SCOPE_SIZE, USER_PREFIX "%u", uid);
}

uid_t policy_scope_reader(const char *scope)
{
    return starts_with(scope, USER_PREFIX) ? strtoul(scope + strlen(USER_PREFIX), NULL, 10)
                                           : (uid_t)-1;
}

bool policy_identify(const struct daemon_identity *self, const char *tenant, uid_t uid,
                     struct peer *peer, struct error *error)
{
    if (!self->uid && uid)
        return fail(error, ERR_DENIED, "this daemon runs as root, and so serves root alone");
    if (uid == self->unmapped && !*tenant)
        return fail(error, ERR_DENIED,
                    "this user has no uid in the daemon's user namespace, and so cannot be told "
                    "from others; it needs a listener of its own");
    *peer =
        (struct peer){.uid = uid, .user = (uint64_t)uid + 1, .own = !*tenant && uid == self->uid};
    policy_scope(peer->scope, self, tenant, uid);
    if (*tenant) { /* above every uid, and below the sandbox's number */
        struct digest digest = digest_of(peer->scope, strlen(peer->scope));
        memcpy(&peer->user, &digest, sizeof peer->user);
        peer->user = peer->user >> 2 | UINT64_C(1) << 62;
    }
    return true;
}

static bool list_contains(const struct strings *list, const char *scope)
{
    return strings_contain(list->items, list->count, scope);
}

bool policy_may_use(const struct sharing *sharing, const char *own_scope, const char *scope,
                    const Wire__Request *request)
{
    if (!strcmp(own_scope, scope))
        return true;
    if (request_fact(request, FACT_PRIVATE))
        return false;
    for (size_t i = 0; i < sharing->group_count; i++)
        if (list_contains(&sharing->groups[i], own_scope) &&
            list_contains(&sharing->groups[i], scope))
            return true;
    return !strcmp(scope, SCOPE_NODE) || list_contains(&sharing->trusted, scope);
}

static bool is_in_trees(const struct strings *trees, const char *path)
{
    if (*path != '/' || !is_plain_path(path + 1))
        return false;
    for (size_t i = 0; i < trees->count; i++)
        if (path_below(path, trees->items[i]))
            return true;
    return false;
}

bool policy_fits_sandbox(const struct strings *trees, const Wire__Request *request,
                         const Wire__Context *context)
{
    if (!context || request->kind != WIRE__KIND__KIND_MODULE ||
        !request_fact(request, FACT_DETACHED) || request_fact(request, FACT_PRIVATE) ||
        request_fact(request, FACT_GPU))
        return false;
    for (size_t slot = SLOT_ARGUMENT; slot < context->n_slots; slot++)
        if (!is_in_trees(trees, context->slots[slot]))
            return false;
    for (size_t i = 0; i < request->n_commands; i++) {
        const char *program = request->commands[i]->argv[0];
        bool in_slot = starts_with(program, "${") && strtol(program + 2, NULL, 10) >= SLOT_ARGUMENT;
        if (!in_slot && !starts_with(program, "/bin/") && !is_in_trees(trees, program))
            return false;
    }
    return true;
}
