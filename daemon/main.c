/* kerncached: the command line. */
#include "base/paths.h"
#include "base/text.h"
#include "daemon/core/settings.h"
#include "daemon/daemon.h"
#include "daemon/detach.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};
enum {
    OPTION_SETTING = 256,
    OPTION_CONFIG,
    OPTION_OPTIONAL_CONFIG,
    OPTION_ON_DEMAND,
    OPTION_NODE_FOLDER,
    OPTION_HELP,
    OPTION_VERSION
};

static void print_help(void)
{
    printf("Usage: kerncached [--config FILE] [--SETTING VALUE]...\n\n"
           "Compiles kernel modules once, and serves them to every process on this node.\n"
           "It stays in the foreground. SIGTERM stops it, and SIGHUP reloads the file.\n\n"
           "  %-34s %s\n  %-34s %s\n  %-34s %s\n\nSettings, which override the file's:\n",
           "--config FILE", "Read settings from FILE", "--optional-config FILE",
           "The same, if it exists", "--help, --version", "Print this, or the release");
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s %s", setting->name, setting->type->placeholder);
        printf("  %-34s %s%s%s%s\n", flag, setting->meaning, *setting->preset ? " (" : "",
               setting->preset, *setting->preset ? ")" : "");
    }
}

static int usage(const char *problem, const char *argument)
{
    fprintf(stderr, "kerncached: %s%s\nTry 'kerncached --help'.\n", problem, argument);
    return EXIT_USAGE;
}

/* Returns the exit status if there is nothing more to do, else -1. */
static int parse_options(int argc, char **argv, struct arena *arena, struct daemon_options *parsed)
{
    struct option options[SETTING_COUNT + 7] = {
        {"config", required_argument, NULL, OPTION_CONFIG},
        {"optional-config", required_argument, NULL, OPTION_OPTIONAL_CONFIG},
        {"on-demand", no_argument, NULL, OPTION_ON_DEMAND},
        {"node-folder", required_argument, NULL, OPTION_NODE_FOLDER},
        {"help", no_argument, NULL, OPTION_HELP},
        {"version", no_argument, NULL, OPTION_VERSION}};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        options[6 + i] =
            (struct option){setting_table[i].name, required_argument, NULL, OPTION_SETTING};
    struct strings overrides = {0};
    struct error error;
    opterr = 0;
    for (;;) {
        int index;
        int option = getopt_long(argc, argv, "h", options, &index);
        if (option == -1)
            break;
        switch (option) {
        case OPTION_SETTING:
            if (!setting_check(options[index].name, optarg, &error))
                return usage("--", error.message);
            strings_add(arena, &overrides, options[index].name);
            strings_add(arena, &overrides, optarg);
            break;
        case OPTION_CONFIG:
        case OPTION_OPTIONAL_CONFIG:
            parsed->config_optional |= option == OPTION_OPTIONAL_CONFIG;
            parsed->config = optarg;
            break;
        case OPTION_ON_DEMAND:
            parsed->on_demand = true;
            parsed->config_optional = true;
            break;
        case OPTION_NODE_FOLDER:
            parsed->node_folder = optarg;
            break;
        case OPTION_HELP:
        case 'h':
            print_help();
            return 0;
        case OPTION_VERSION:
            printf("kerncached %s\n", KERNCACHE_VERSION);
            return 0;
        default:
            return usage("this option is unknown or lacks its value: ", argv[optind - 1]);
        }
    }
    parsed->overrides = overrides.items;
    parsed->override_count = overrides.count / 2;
    if (optind < argc)
        return usage("this is no option: ", argv[optind]);
    return -1;
}

int main(int argc, char **argv)
{
    static struct arena arena;
    static struct daemon_options parsed;
    int status = parse_options(argc, argv, &arena, &parsed);
    if (status >= 0)
        return status;
    if (parsed.on_demand)
        parsed.ready = detach();
    struct error error;
    if (arena.failed)
        error = out_of_memory;
    else if (daemon_run(&parsed, &error))
        return 0;
    fprintf(stderr, "kerncached: %s\n", error.message);
    return parsed.on_demand && error.code == ERR_BUSY ? EXIT_FOLDER_TAKEN : 1;
}
