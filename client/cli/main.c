/* kerncache: has the commands that must start fast, and executes kerncache-tools for the rest. */
#include "base/paths.h"
#include "base/text.h"
#include "client/cli/cli.h"
#include "client/launcher/launcher.h"
#include "client/launcher/links.h"
#include "client/preload/redirect.h"
#include "toolchain/program.h"

#include <stdio.h>
#include <unistd.h>

#define FRONT(run) run
#define TOOLS(run) NULL
const struct command commands[] = {
#define COMMAND(name, program, usage, summary, options) \
    {#name, usage, summary, options, program(command_##name)},
#include "client/cli/commands.def"
    {0},
};

static void print_overview(FILE *to)
{
    fprintf(to, "Usage: kerncache COMMAND [ARGUMENT]...\n"
                "       kerncache COMPILER [ARGUMENT]...\n\n"
                "Compiles kernel modules once, and serves them to every process on this node.\n\n"
                "Commands:\n");
    for (const struct command *command = commands; command->name; command++)
        fprintf(to, "  %-12s %s\n", command->name, command->summary);
    fprintf(to, "\n'kerncache COMMAND --help' describes one. '--version' prints the release.\n"
                "'--links' prints a folder of links named after compilers, to put in PATH.\n");
}

static int print_links(void)
{
    struct arena arena = {0};
    struct error error;
    const char *folder = links_installed_word(&arena, LINKS_FOLDER, &error);
    bool ok = folder;
    if (ok && (puts(folder) < 0 || fflush(stdout)))
        ok = fail_errno(&error, "write to standard output");
    arena_free(&arena);
    return ok ? EXIT_OK : cli_fail(&error);
}

static int run_in_tools(char **argv)
{
    char path[PATH_MAX];
    struct error error;
    if (installed_path(path, INSTALLED_TOOLS, &error)) {
        execv(path, argv);
        error_set_errno(&error, "run %s", path);
    }
    return cli_fail(&error);
}

int main(int argc, char **argv)
{
    if (argc && !starts_with(path_name(argv[0]), "kerncache")) /* a link named after a compiler */
        return launcher_main(argc, argv, START_LINK);
    if (argc > 3 && !strcmp(argv[1], CAUGHT_OPTION))
        return launcher_main(argc - 2, argv + 2, START_CAUGHT);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    const struct command *command = command_find(argv[1]);
    if (command)
        return command->run ? command_call(command, argc - 1, argv + 1) : run_in_tools(argv);
    if (matches_any(argv[1], (const char *[]){"--help", "-h", "help", NULL}))
        print_overview(stdout);
    else if (!strcmp(argv[1], "--version"))
        printf("kerncache %s\n", KERNCACHE_VERSION);
    else if (!strcmp(argv[1], "--links"))
        return print_links();
    else if (argv[1][0] == '-')
        return cli_usage("option '%s' is unknown", argv[1]);
    else
        return launcher_main(argc - 1, argv + 1, START_PREFIX);
    return EXIT_OK;
}
