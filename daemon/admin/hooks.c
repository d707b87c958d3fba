#include "daemon/admin/hooks.h"

struct admin_hooks admin_hooks;
