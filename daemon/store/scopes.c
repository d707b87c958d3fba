#include "daemon/store/scopes.h"

#include "daemon/store/home.h"
#include "proto/base/files.h"

bool scope_prepare(const char *scope, struct error *error)
{
    return make_folders(home_path("store/%s", scope).text, 0700, error);
}
