#include "daemon/store/scope_folder.h"

#include "base/files.h"
#include "daemon/access/policy.h"
#include "daemon/core/log.h"
#include "daemon/store/cache_dir.h"

#include <acl/libacl.h>
#include <errno.h>
#include <string.h>
#include <sys/acl.h>
#include <sys/stat.h>

static bool add_reader(acl_t *acl, uid_t reader)
{
    acl_entry_t entry;
    acl_permset_t permissions;
    if (acl_create_entry(acl, &entry))
        return false;
    if (acl_set_tag_type(entry, ACL_USER))
        return false;
    if (acl_set_qualifier(entry, &reader))
        return false;
    if (acl_get_permset(entry, &permissions))
        return false;
    if (acl_add_perm(permissions, ACL_READ))
        return false;
    return acl_add_perm(permissions, ACL_EXECUTE) == 0;
}

static bool grant_read(const char *folder, uid_t reader)
{
    acl_t acl = acl_from_mode(0700);
    if (!acl)
        return false;
    bool ok = add_reader(&acl, reader);
    if (ok)
        ok = acl_calc_mask(&acl) == 0;
    if (ok)
        ok = acl_set_file(folder, ACL_TYPE_ACCESS, acl) == 0;
    acl_free(acl);
    return ok;
}

/* False, with errno, if the folder could not be opened to the scope's readers. */
static bool open_to_readers(const char *folder, const char *scope)
{
    if (!strcmp(scope, SCOPE_NODE))
        return chmod(folder, 0711) == 0;
    uid_t reader = policy_scope_reader(scope);
    if (reader == (uid_t)-1)
        return true;
    return grant_read(folder, reader);
}

bool scope_folder_prepare(const char *scope, struct error *error)
{
    struct path folder = cache_dir_path("store/%s", scope);
    struct stat status;
    if (!stat(folder.text, &status) && status.st_mode & S_IXGRP) /* open_to_readers() has run */
        return true;
    if (!make_folders(folder.text, 0700, error))
        return false;
    if (!open_to_readers(folder.text, scope))
        log_debug("%s stays closed: %s", folder.text, strerror(errno));
    return true;
}
