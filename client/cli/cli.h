/* What every command shares: its entry point, its exit statuses and how it reports an error.
 * Main thread.
 *
 * A command is `int command_NAME(int argc, char **argv)` with a row in commands.def. argv[0] is its
 * name, and it parses the rest with getopt_long(). --help is answered from the table. */
#ifndef CLIENT_CLI_CLI_H
#define CLIENT_CLI_CLI_H

#include "base/error.h"

enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

#define COMMAND(name, program, usage, summary, options) int command_##name(int argc, char **argv);
#include "client/cli/commands.def"
#undef COMMAND

struct command {
    const char *name, *usage, *summary, *options;
    int (*run)(int argc, char **argv); /* NULL where the other program has it */
};

extern const struct command commands[]; /* ends in a row without a name */

const struct command *command_find(const char *name);

/* Runs a command that this program has, or prints its help if the arguments ask for that. */
int command_call(const struct command *command, int argc, char **argv);

/* Print "kerncache: MESSAGE" on standard error, and return the exit status. */
int cli_fail(const struct error *error);
int cli_usage(const char *format, ...) PRINTF_LIKE(1); /* adds the running command's usage */
int cli_bad_option(char **argv);                       /* after getopt_long() returned '?' */

#endif
