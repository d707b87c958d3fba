#include "daemon/access/accounts.h"

#include "base/units.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

struct roll {
    const struct self *self;
    struct arena *arena;
    const char *setting;
    struct strings scopes;
};

static void add_uid(struct roll *roll, const char *tenant, uid_t uid)
{
    if (!*tenant && (!uid || uid == roll->self->unmapped)) {
        log_warning("%s: uid %u is left out, as any container may have it", roll->setting, uid);
        return;
    }
    char scope[SCOPE_SIZE];
    policy_scope(scope, roll->self, tenant, uid);
    strings_add(roll->arena, &roll->scopes, scope);
}

static void add_user(struct roll *roll, const char *tenant, const char *name)
{
    uint64_t number;
    struct error ignored;
    const struct passwd *user;
    if (parse_count(name, &number, &ignored) && number < (uid_t)-1)
        add_uid(roll, tenant, (uid_t)number);
    else if ((user = getpwnam(name)))
        add_uid(roll, tenant, user->pw_uid);
    else
        log_warning("%s: there is no user '%s'", roll->setting, name);
}

static void add_group(struct roll *roll, const char *name)
{
    const struct group *group = getgrnam(name);
    if (!group) {
        log_warning("%s: there is no group '%s'", roll->setting, name);
        return;
    }
    for (char **member = group->gr_mem; *member; member++)
        add_user(roll, "", *member);
    setpwent(); /* a group does not list those whose first group it is */
    for (const struct passwd *user; (user = getpwent());)
        if (user->pw_gid == group->gr_gid)
            add_uid(roll, "", user->pw_uid);
    endpwent();
}

static void add_account(struct roll *roll, char *account)
{
    char *user = strchr(account, ':');
    if (user)
        *user++ = '\0';
    if (user && !policy_is_tenant(account))
        log_warning("%s: '%s' is no tenant's name", roll->setting, account);
    else if (user)
        add_user(roll, account, user);
    else if (*account == '@')
        add_group(roll, account + 1);
    else
        add_user(roll, "", account);
}

static struct strings resolve(const struct self *self, struct arena *arena, const char *setting,
                              char *const *items, size_t count)
{
    struct roll roll = {self, arena, setting};
    for (size_t i = 0; i < count; i++) {
        char *rest, *text = arena_strdup(arena, items[i]);
        for (char *word; !arena->failed && (word = strtok_r(text, "+ \t", &rest)); text = NULL)
            add_account(&roll, word);
    }
    return roll.scopes;
}

void accounts_resolve(const struct self *self, struct sharing *sharing)
{
    struct arena *arena = &sharing->arena;
    sharing->trusted =
        resolve(self, arena, "trusted-publishers", settings->trusted_publishers.items,
                settings->trusted_publishers.count);
    sharing->administrators = resolve(self, arena, "administrators", settings->administrators.items,
                                      settings->administrators.count);
    for (size_t i = 0; i < settings->sharing_groups.count; i++) {
        struct strings group =
            resolve(self, arena, "sharing-groups", &settings->sharing_groups.items[i], 1);
        ARENA_PUSH(arena, sharing->groups, sharing->group_count, group);
    }
}
