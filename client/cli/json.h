/* JSON output for the commands. Main thread. */
#ifndef CLIENT_CLI_JSON_H
#define CLIENT_CLI_JSON_H

#include "base/json/lossy.h"

/* Prints the value on one line and frees it. NULL is reported as a lack of memory. Returns the exit
 * status. */
int json_print(json_t *value);

/* The same for an array of `count` values, each of which is made when its turn comes. */
int json_print_each(const void *items, size_t count, json_t *(*make)(const void *items, size_t at));

#endif
