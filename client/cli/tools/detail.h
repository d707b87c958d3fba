/* One entry in full, as `show` prints it. Main thread. */
#ifndef CLIENT_CLI_TOOLS_DETAIL_H
#define CLIENT_CLI_TOOLS_DETAIL_H

#include "client/cli/tools/selection.h"
#include "proto/manifest.h"

struct detail_input {
    enum row_kind kind;
    const char *type;  /* the kind's name */
    const char *path;  /* with its slot's name */
    const char *value; /* a digest, a link's target and so on, or "" */
    bool system;
};

struct detail {
    const Admin__Summary *summary;
    const Wire__Request *request;
    const Wire__Product *product;
    const char *folder;
    struct detail_input *inputs;
    size_t input_count;
};

/* Leaves `request` NULL if the entry has gone since it was listed. */
bool detail_fetch(struct detail *detail, struct tool *tool, const Admin__Summary *summary);

json_t *detail_json(struct arena *arena, const struct detail *detail);

#endif
