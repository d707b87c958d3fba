/* What a command line asks of its compiler, as far as the launcher needs it. The trace finds the
 * real inputs and outputs, so an option that is unknown here costs at most a hit.
 * No I/O. Any thread. */
#ifndef CLIENT_LAUNCHER_COMMAND_LINE_H
#define CLIENT_LAUNCHER_COMMAND_LINE_H

#include "base/arena.h"
#include "proto/reason.h"
#include "toolchain/family.h"

struct command_line {
    struct strings inputs;     /* operands; of an unknown command, only those that are sources */
    struct strings depfiles;   /* names that a depfile may get */
    const char *output;        /* the value of the last -o, within its word; or NULL */
    bool several_outputs;      /* there is more than one -o */
    bool reads_input;          /* the command names standard input */
    bool compiles;             /* the command has a source, and -c or -o */
    bool from_header;          /* the command may precompile a header */
    const char *bypass_detail; /* why the command cannot be cached, or NULL */
    enum reason reason;
};

struct command_line command_line_read(struct arena *arena, const struct compiler_family *family,
                                      char *const *words, size_t count);

/* The value of the option at `*at` if it is one of `names`, given as "NAME VALUE" or "NAME=VALUE".
 * Then `*at` is the value's word. Else NULL. */
const char *command_line_option(char *const *words, size_t count, size_t *at,
                                const char *const *names);

#endif
