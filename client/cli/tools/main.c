/* kerncache-tools: the commands that need more libraries than a cache hit should pay to load. */
#include "client/cli/cli.h"

#include <stddef.h>

#define FRONT(run) NULL
#define TOOLS(run) run
const struct command commands[] = {
#define COMMAND(name, program, usage, summary, options) \
    {#name, usage, summary, options, program(command_##name)},
#include "client/cli/commands.def"
    {0},
};

int main(int argc, char **argv)
{
    const struct command *command = argc > 1 ? command_find(argv[1]) : NULL;
    if (!command || !command->run)
        return cli_usage("this program is a part of 'kerncache', which runs it when needed");
    return command_call(command, argc - 1, argv + 1);
}
