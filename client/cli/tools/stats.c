/* kerncache stats */
#include "admin.pb-c.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"
#include "client/lib/call.h"

#include <getopt.h>
#include <inttypes.h>

static json_t *figures_object(Admin__Figure *const *figures, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, figures[i]->name, json_integer((json_int_t)figures[i]->value));
    return object;
}

static int print_stats(const Admin__Stats *stats, bool json)
{
    if (!json) {
        for (size_t i = 0; i < stats->n_figures; i++)
            printf("%-16s %" PRIu64 "\n", stats->figures[i]->name, stats->figures[i]->value);
        return EXIT_OK;
    }
    json_t *object = figures_object(stats->figures, stats->n_figures);
    json_object_set_new(object, "uncached", figures_object(stats->uncached, stats->n_uncached));
    json_object_set_new(object, "release", json_lossy(stats->release));
    json_object_set_new(object, "cache_dir", json_lossy(stats->cache_dir));
    json_object_set_new(object, "pid", json_integer(stats->pid));
    return json_print(object);
}

int command_stats(int argc, char **argv)
{
    int json = false;
    const struct option known[] = {{"json", no_argument, &json, true}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option)
            return cli_bad_option(argv);
    if (optind < argc)
        return cli_usage("'%s' was not expected", argv[optind]);
    struct arena arena = {0};
    struct error error;
    kc_client *client = kc_client_new(NULL);
    Admin__Empty empty = ADMIN__EMPTY__INIT;
    const Admin__Stats *stats = client_call(
        client, &(struct call){"stats", &empty.base, &admin__stats__descriptor}, &arena, &error);
    int status = stats ? print_stats(stats, json) : cli_fail(&error);
    kc_client_free(client);
    arena_free(&arena);
    return status;
}
