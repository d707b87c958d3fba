/* What the commands that ask the daemon share: their options, memory and connection.
 * Main thread. */
#ifndef CLIENT_CLI_TOOLS_TOOL_H
#define CLIENT_CLI_TOOLS_TOOL_H

#include "admin.pb-c.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"
#include "client/lib/api/call.h"

struct tool {
    kc_client *client;
    struct arena arena;
    struct error error;
    int timeout_ms; /* of a call; 0 for the usual */
    bool no_start;  /* a call fails rather than start a daemon on demand */
    bool json;
    int argc;
    char **argv; /* after tool_parse(), the arguments that are no options */
};

/* An option, which sets `*on`, or `*text`, or `*number` through `parse`. A list of them ends in a
 * row without a name. */
struct tool_option {
    const char *name;
    bool *on;
    const char **text;
    uint64_t *number;
    bool (*parse)(const char *text, uint64_t *number, struct error *error);
};

/* Runs a command's body, and frees what it used. Both return the exit status. */
int tool_run(int (*body)(struct tool *tool), int argc, char **argv);

/* Reads --json and the options of either list, which may be NULL. Other arguments are refused
 * unless `operands`. Returns EXIT_OK, or EXIT_USAGE once it has said why. */
int tool_parse(struct tool *tool, const struct tool_option *options, const struct tool_option *more,
               bool operands);

/* The reply, in the tool's arena, or NULL with the tool's error. `body` is NULL for an Empty. */
void *tool_call(struct tool *tool, const char *method, const ProtobufCMessage *body,
                const ProtobufCMessageDescriptor *reply_type);

enum {
    TOOL_LONG_WAIT_MS = 3600 * 1000 /* for a call that reads or deletes files without limit */
};

/* The bytes of a key that the column KEY shows. */
enum {
    SHORT_KEY_SIZE = 6
};

char *key_text(struct arena *arena, bytes_t key, size_t most_bytes);
json_t *key_json(bytes_t key);

#endif
