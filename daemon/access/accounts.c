#include "daemon/access/accounts.h"

#include "base/units.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

struct scope_list {
    const struct daemon_identity *self;
    struct arena *arena;
    const char *setting;
    struct strings scopes;
};

static void add_uid(struct scope_list *list, const char *tenant, uid_t uid)
{
    if (!*tenant && (!uid || uid == list->self->unmapped)) {
        log_warning("%s: uid %u is left out, as any container may have it", list->setting, uid);
        return;
    }
    char scope[SCOPE_SIZE];
    policy_scope(scope, list->self, tenant, uid);
    strings_add(list->arena, &list->scopes, scope);
}

static void add_user(struct scope_list *list, const char *tenant, const char *name)
{
    uint64_t number;
    struct error ignored;
    if (parse_count(name, &number, &ignored) && number < (uid_t)-1) {
        add_uid(list, tenant, (uid_t)number);
        return;
    }
    const struct passwd *user = getpwnam(name);
    if (user)
        add_uid(list, tenant, user->pw_uid);
    else
        log_warning("%s: there is no user '%s'", list->setting, name);
}

static void add_group(struct scope_list *list, const char *name)
{
    const struct group *group = getgrnam(name);
    if (!group) {
        log_warning("%s: there is no group '%s'", list->setting, name);
        return;
    }
    for (char **member = group->gr_mem; *member; member++)
        add_user(list, "", *member);
    setpwent(); /* gr_mem leaves out the users whose primary group this is */
    for (const struct passwd *user = getpwent(); user; user = getpwent())
        if (user->pw_gid == group->gr_gid)
            add_uid(list, "", user->pw_uid);
    endpwent();
}

static void add_account(struct scope_list *list, char *account)
{
    char *user = strchr(account, ':');
    if (user)
        *user++ = '\0';
    if (user && !policy_is_tenant(account))
        log_warning("%s: '%s' is no tenant's name", list->setting, account);
    else if (user)
        add_user(list, account, user);
    else if (*account == '@')
        add_group(list, account + 1);
    else
        add_user(list, "", account);
}

static struct strings resolve(const struct daemon_identity *self, struct arena *arena,
                              const char *setting, char *const *items, size_t count)
{
    struct scope_list list = {.self = self, .arena = arena, .setting = setting};
    for (size_t i = 0; i < count; i++) {
        char *rest, *text = arena_strdup(arena, items[i]);
        if (arena->failed)
            break;
        for (char *word = strtok_r(text, "+ \t", &rest); word; word = strtok_r(NULL, "+ \t", &rest))
            add_account(&list, word);
    }
    return list.scopes;
}

void accounts_resolve(const struct settings *from, const struct daemon_identity *self,
                      struct sharing *sharing)
{
    struct arena *arena = &sharing->arena;
    sharing->trusted = resolve(self, arena, "trusted-publishers", from->trusted_publishers.items,
                               from->trusted_publishers.count);
    sharing->administrators = resolve(self, arena, "administrators", from->administrators.items,
                                      from->administrators.count);
    for (size_t i = 0; i < from->sharing_groups.count; i++) {
        struct strings group =
            resolve(self, arena, "sharing-groups", &from->sharing_groups.items[i], 1);
        ARENA_PUSH(arena, sharing->groups, sharing->group_count, group);
    }
}
