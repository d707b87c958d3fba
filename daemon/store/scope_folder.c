#include "daemon/store/scope_folder.h"

#include "base/files.h"
#include "daemon/access/policy.h"
#include "daemon/core/log.h"
#include "daemon/store/cache_dir.h"

#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

static bool admit(const char *folder, uid_t reader)
{
    const uint16_t read = htole16(ACL_READ | ACL_EXECUTE), all = read | htole16(ACL_WRITE);
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
             {{htole16(ACL_USER_OBJ), all},
              {htole16(ACL_USER), read, htole32(reader)},
              {htole16(ACL_GROUP_OBJ)},
              {htole16(ACL_MASK), read},
              {htole16(ACL_OTHER)}}};
    return setxattr(folder, "system.posix_acl_access", &acl, sizeof acl, 0) == 0;
}

bool scope_folder_prepare(const char *scope, struct error *error)
{
    struct path folder = cache_dir_path("store/%s", scope);
    struct stat status;
    if (!stat(folder.text, &status) && status.st_mode & S_IXGRP) /* it was opened before */
        return true;
    if (!make_folders(folder.text, 0700, error))
        return false;
    uid_t reader = policy_scope_reader(scope);
    if (!strcmp(scope, SCOPE_NODE) ? chmod(folder.text, 0711)
                                   : reader != (uid_t)-1 && !admit(folder.text, reader))
        log_debug("%s stays closed: %s", folder.text, strerror(errno));
    return true;
}
