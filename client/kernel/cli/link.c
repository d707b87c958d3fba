#include "client/kernel/cli/common.h"

#include "proto/base/text.h"

#include <getopt.h>
#include <kerncache/link.h>

struct plan {
    struct arena arena;
    struct strings headers;
    char **flags; /* ends in NULL */
    const char *out, *prefix, *compiler;
    bool shared, json;
};

static int parse(int argc, char **argv, struct plan *plan)
{
    enum {
        HEADER = 1
    };
    static const struct option options[] = {
        {"out", required_argument, NULL, 'o'},      {"prefix", required_argument, NULL, 'p'},
        {"compiler", required_argument, NULL, 'c'}, {"shared", no_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},           {0},
    };
    for (int option; (option = getopt_long(argc, argv, "-o:", options, NULL)) != -1;) {
        if (option == HEADER)
            strings_add(&plan->arena, &plan->headers, optarg);
        else if (option == 'o')
            plan->out = optarg;
        else if (option == 'p')
            plan->prefix = optarg;
        else if (option == 'c')
            plan->compiler = optarg;
        else if (option == 's')
            plan->shared = true;
        else if (option == 'j')
            plan->json = true;
        else
            return cli_bad_option(argv);
    }
    plan->flags = argv + optind;
    if (!plan->headers.count)
        return cli_usage("name at least one header");
    if (!plan->out && !plan->shared)
        return cli_usage("-o OUT is missing");
    if (!plan->shared && (*plan->flags || plan->compiler))
        return cli_usage("a compiler and its flags need --shared");
    return kernel_exit(!plan->arena.failed || fail_memory(kernel_error()));
}

static bool run(const struct plan *plan, kc_linker *linker)
{
    if (kc_linker_set_prefix(linker, plan->prefix))
        return false;
    for (size_t i = 0; i < plan->headers.count; i++)
        if (kc_linker_add_file(linker, plan->headers.items[i]))
            return false;
    json_t *report = kernel_json(kc_linker_json(linker));
    bool ok = report && (!plan->out || kc_linker_write(linker, plan->out) == KC_OK);
    if (ok && plan->json) {
        json_dumpf(report, stdout, JSON_INDENT(2));
        puts("");
    }
    json_decref(report);
    return ok;
}

int command_link(int argc, char **argv)
{
    struct plan plan = {.prefix = ""};
    int status = parse(argc, argv, &plan);
    if (status == EXIT_OK) {
        kc_linker *linker = kc_linker_new();
        status = kernel_exit(run(&plan, linker));
        kc_linker_free(linker);
    }
    arena_free(&plan.arena);
    return status;
}
