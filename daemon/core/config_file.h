/* The configuration file's syntax: lines of `name = value`. No I/O. Loop thread. */
#ifndef DAEMON_CORE_CONFIG_FILE_H
#define DAEMON_CORE_CONFIG_FILE_H

#include "daemon/core/settings.h"

/* An error names its line. */
bool config_file_parse(struct settings *target, const char *text, size_t size, struct error *error);

#endif
