#include "daemon/server/tenants.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/access/policy.h"
#include "daemon/server/bind.h"

static bool check_tenant(const char *name, struct error *error)
{
    if (!policy_is_tenant(name))
        return fail(error, ERR_INVALID,
                    "the tenant '%s' needs a name of 1 to %d letters, digits, - or _", name,
                    LONGEST_TENANT);
    return true;
}

const char *tenant_of_socket(const char *name, struct error *error)
{
    static const char prefix[] = "tenant-";
    if (!starts_with(name, prefix))
        return "";
    return check_tenant(name + strlen(prefix), error) ? name + strlen(prefix) : NULL;
}

const char *tenant_of_item(const char *item, char tenant[PATH_MAX], struct error *error)
{
    const char *path = item + strcspn(item, "=");
    path += *path != '\0';
    path += strspn(path, " \t");
    path_format(tenant, "%.*s", (int)strcspn(item, "= \t"), item);
    if (*path != '/') {
        error_set(error, ERR_INVALID, "'%s' is not TENANT=PATH, with a whole path", item);
        return NULL;
    }
    if (!check_tenant(tenant, error))
        return NULL;
    return bind_check_length(path, error) ? path : NULL;
}
