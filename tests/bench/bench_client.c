/* The library's side of the benchmarks: bench-client MODE COUNT SOURCE [FLAG]...
 *
 *     hit      prints the median microseconds of a hit, and of its floor, and the number of paths
 *     latency  prints the median and 99th percentile of COUNT hits; with 0, of all until input ends
 *     journal  prints the median of a hit without $KERNCACHE_JOURNAL, and with it
 *     fill     stores COUNT further entries, each with the source's real manifest and output
 *     hold     opens COUNT connections that each hold a hit, says so, and waits for input to end */
#include "base/clock.h"
#include "base/file_info.h"
#include "client/lib/api/exchange.h"
#include "client/lib/api/request_plan.h"
#include "proto/journal.h"
#include "proto/manifest.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SAMPLES = 2000000
};

static kc_request *request;
static struct arena arena;
static struct error error;
static double samples[2][MOST_SAMPLES];

static void require(bool ok, const char *problem)
{
    if (!ok) {
        fprintf(stderr, "bench-client: %s\n", problem);
        exit(1);
    }
}

static kc_result *hit(kc_client *client)
{
    kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
    require(kc_result_status(result) == KC_OK, kc_result_error(result));
    require(kc_result_outcome(result) == KC_HIT, "that was no hit");
    return result;
}

static double now_us(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1000;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(double *values, size_t count, size_t percent)
{
    qsort(values, count, sizeof *values, by_size);
    return values[count * percent / 100];
}

static double time_hit(kc_client *client)
{
    double start = now_us();
    kc_result_free(hit(client));
    return now_us() - start;
}

/* Every path that a hit looks at: the manifest's, those of its searches of PATH, and the output. */
static struct strings paths_of(const kc_result *result, const struct plan *plan)
{
    struct strings paths = {0}, folders = strings_split(&arena, getenv("PATH"), ':');
    struct manifest_reader reader;
    manifest_open(&reader, result->product);
    for (struct row row; manifest_next(&reader, &row);) {
        if (row.kind > ROW_SEARCH)
            strings_add(&arena, &paths,
                        arena_printf(&arena, "%s%s%s", plan->context.slots[row.slot],
                                     row.slot ? "/" : "", row.path));
        for (size_t i = 0; row.kind == ROW_SEARCH && i < folders.count; i++) {
            strings_add(&arena, &paths, arena_printf(&arena, "%s/%s", folders.items[i], row.path));
            if (!access(paths.items[paths.count - 1], X_OK))
                break;
        }
    }
    strings_add(&arena, &paths, result->paths[0]);
    return paths;
}

static int start_echo(void)
{
    int ends[2];
    require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "no socket pair");
    if (fork() == 0) {
        close(ends[0]);
        for (char byte; read(ends[1], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1;)
            continue;
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

static void compare_with_floor(kc_client *client, size_t count, const struct plan *plan)
{
    struct strings paths = paths_of(hit(client), plan);
    int echo = start_echo();
    for (size_t i = 0; i < count; i++) {
        samples[0][i] = time_hit(client);
        double start = now_us();
        char byte = 0;
        require(write(echo, &byte, 1) == 1 && read(echo, &byte, 1) == 1, "no echo");
        struct stat status;
        for (size_t j = 0; j < paths.count; j++)
            stat(paths.items[j], &status);
        samples[1][i] = now_us() - start;
    }
    printf("%.1f %.1f %zu\n", percentile(samples[0], count, 50), percentile(samples[1], count, 50),
           paths.count);
}

static void measure_latency(kc_client *client, size_t count)
{
    size_t done = 0;
    while (done < (count ? count : MOST_SAMPLES) &&
           (count || !done || !poll(&(struct pollfd){0, POLLIN}, 1, 0)))
        samples[0][done++] = time_hit(client);
    printf("%.1f %.1f %zu\n", percentile(samples[0], done, 50), percentile(samples[0], done, 99),
           done);
}

static void compare_with_journal(kc_client *client, size_t count)
{
    require(getenv(JOURNAL_VARIABLE), "no journal is named");
    const char *journal = arena_strdup(&arena, getenv(JOURNAL_VARIABLE));
    for (size_t i = 0; i < 2 * count; i++) {
        setenv(JOURNAL_VARIABLE, i % 2 ? journal : "", true);
        samples[i % 2][i / 2] = time_hit(client);
    }
    printf("%.1f %.1f\n", percentile(samples[0], count, 50), percentile(samples[1], count, 50));
}

static void fill(kc_client *client, size_t count, struct plan *plan)
{
    kc_result *model = hit(client);
    struct descriptors outputs = {{result_open(model, 0)}, 1};
    struct connection *connection = client_reuse(client);
    struct deadline deadline = {INT64_MAX, -1};
    plan_add_fact(plan, "serial", "");
    for (size_t i = 0; i < count; i++) {
        struct arena frames = {0};
        Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
        acquire.request = &plan->request;
        acquire.label = plan->request.facts[plan->request.n_facts - 1]->value =
            arena_printf(&frames, "filler-%d-%zu", getpid(), i);
        Wire__Build build = WIRE__BUILD__INIT;
        Wire__Publish publish = WIRE__PUBLISH__INIT;
        publish.product = model->product;
        Wire__Accept accept = WIRE__ACCEPT__INIT;
        bool ok = connection_ask(connection, &acquire.base, WIRE__FRAME__BODY_MISS, &frames,
                                 deadline, &error) &&
                  connection_send(connection, &build.base, NULL, deadline, &error);
        Wire__Frame *frame = NULL;
        while (ok && (ok = (frame = connection_receive(connection, &frames, deadline, &error))) &&
               frame->body_case != WIRE__FRAME__BODY_CANDIDATE)
            if (frame->body_case == WIRE__FRAME__BODY_LEASE)
                ok = connection_send(connection, &publish.base, &outputs, deadline, &error);
        require(ok, error.message);
        Wire__Release release = WIRE__RELEASE__INIT;
        release.hold = frame->candidate->hold;
        require(connection_send(connection, &accept.base, NULL, deadline, &error) &&
                    connection_send(connection, &release.base, NULL, deadline, &error),
                error.message);
        arena_free(&frames);
    }
}

int main(int argc, char **argv)
{
    require(argc >= 4, "usage: bench-client MODE COUNT SOURCE [FLAG]...");
    size_t count = strtoul(argv[2], NULL, 10);
    require(count <= MOST_SAMPLES, "too many");
    request = kc_request_module(NULL);
    for (int i = 3; i < argc; i++)
        kc_request_add(request, i == 3 ? KC_SOURCE_FILE : KC_FLAG, argv[i]);
    struct plan *plan = request_plan(request, &error);
    require(plan, error.message);
    kc_client *client = kc_client_new(NULL);
    if (!strcmp(argv[1], "hit")) {
        compare_with_floor(client, count, plan);
    } else if (!strcmp(argv[1], "latency")) {
        measure_latency(client, count);
    } else if (!strcmp(argv[1], "journal")) {
        compare_with_journal(client, count);
    } else if (!strcmp(argv[1], "fill")) {
        fill(client, count, plan);
    } else {
        for (size_t i = 0; i < count; i++)
            hit(kc_client_new(NULL));
        puts("holding");
        fflush(stdout);
        getchar();
    }
    fflush(stdout);
    _exit(0); /* with its results still held */
}
