/* The fields of entries' descriptions, as `ls` and `show` print them. No I/O. */
#ifndef CLIENT_CLI_TOOLS_ENTRY_FIELDS_H
#define CLIENT_CLI_TOOLS_ENTRY_FIELDS_H

#include "client/cli/tools/tool.h"
#include "proto/description.h"

/* NULL if the entry has none, or was listed without it. */
const Wire__Description *entry_description(struct arena *arena, const Admin__Summary *entry);

json_t *entry_fields_json(const Admin__Summary *entry); /* an object of strings */

/* A short text for each entry: the fields in which it differs from others with its program and
 * label, or its first ones if it does not. NULL if memory ran out. */
const char **entry_fields_summarize(struct arena *arena, Admin__Summary *const *entries,
                                    size_t count);

#endif
