/* Reads which tenant a listener is for. No I/O. Any thread. */
#ifndef DAEMON_SERVER_TENANTS_H
#define DAEMON_SERVER_TENANTS_H

#include "base/error.h"

#include <limits.h>

/* From an activated socket's name: what follows "tenant-", else "". NULL sets the error. */
const char *tenant_of_socket(const char *name, struct error *error);

/* From TENANT=PATH, an item of the setting `listeners`. Returns the path, or NULL. */
const char *tenant_of_item(const char *item, char tenant[PATH_MAX], struct error *error);

#endif
