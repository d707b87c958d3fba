/* The flags that build a module with profiling scopes. Any thread. */
#ifndef KERNEL_TOOLS_REQUEST_PROFILE_H
#define KERNEL_TOOLS_REQUEST_PROFILE_H

#include "base/error.h"

#include <kerncache/kerncache.h>

/* From NULL or "all", "off", or a list such as "c,cuda" to a set. Equal sets give equal flags. */
bool profile_parse(const char *text, unsigned *languages, struct error *error);
bool profile_add(kc_request *request, unsigned languages, struct error *error);

#endif
