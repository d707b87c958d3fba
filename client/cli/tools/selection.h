/* The entries that a command's keys and filters choose. Main thread. */
#ifndef CLIENT_CLI_TOOLS_SELECTION_H
#define CLIENT_CLI_TOOLS_SELECTION_H

#include "client/cli/tools/tool.h"

/* Start from `{0}`. */
struct selection {
    const char *label, *program, *scope;
    uint64_t kind, unused_ms, larger;
    bool pinned;
    bool filtered;    /* by any of those */
    bool with_fields; /* the entries come with their descriptions */

    Admin__Summary **entries; /* in the order of their keys */
    size_t count;
};

/* tool_parse(), with the filters beside the command's own options. The operands are keys. */
int selection_parse(struct selection *selection, struct tool *tool, const struct tool_option *own);

/* Fetches the entries of the keys, or without keys all, that pass the filters. A key must be the
 * start of exactly one that the caller can see. */
bool selection_fetch(struct selection *selection, struct tool *tool);

const char *selection_entry_kind(const Admin__Summary *entry);
json_t *selection_entry_json(const Admin__Summary *entry);

#endif
