#include "client/cli/cli.h"

#include "base/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

static const struct command *running;

const struct command *command_find(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(command->name, name))
            return command;
    return NULL;
}

static bool asks_for_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--"); i++)
        if (!strcmp(argv[i], "--help") || (i == 1 && !strcmp(argv[i], "-h")))
            return true;
    return false;
}

static void print_help(const struct command *command)
{
    printf("Usage: kerncache %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    if (*command->options)
        printf("\nOptions:\n");
    for (const char *line = command->options; *line;) {
        int flag = (int)strcspn(line, "\t"), size = (int)strcspn(line, "\n");
        printf("  %-24.*s %.*s\n", flag, line, size - flag - 1, line + flag + 1);
        line += size + (line[size] == '\n');
    }
}

int command_call(const struct command *command, int argc, char **argv)
{
    running = command;
    opterr = 0;
    int status = EXIT_OK;
    if (asks_for_help(argc, argv))
        print_help(command);
    else
        status = command->run(argc, argv);
    struct error error;
    if ((fflush(stdout) || ferror(stdout)) && status == EXIT_OK) {
        error_set_errno(&error, "write to standard output");
        return cli_fail(&error);
    }
    return status;
}

int cli_fail(const struct error *error)
{
    error_print(error);
    return EXIT_FAILED;
}

int cli_usage(const char *format, ...)
{
    struct error error = {.code = ERR_INVALID};
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    cli_fail(&error);
    if (running)
        fprintf(stderr, "Usage: kerncache %s %s\n", running->name, running->usage);
    else
        fprintf(stderr, "Try 'kerncache --help'.\n");
    return EXIT_USAGE;
}

int cli_bad_option(char **argv)
{
    return cli_usage("option '%s' is unknown or lacks its value", argv[optind - 1]);
}
