/* For test_threads.py. Exits with 1 if any call fails. */
#include <kerncache/kerncache.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 8,
    ROUNDS = 24,
    GROUPS = 8
};

static kc_client *client;

static void check(kc_result *result)
{
    if (kc_result_outcome(result) == KC_LEASED) {
        kc_lease_add(result, "file", "text", 4);
        kc_lease_publish(result);
    }
    if (kc_result_count(result) != 1) {
        fprintf(stderr, "%s\n", kc_result_error(result));
        exit(1);
    }
    kc_result_free(result);
}

static void *work(void *unused)
{
    static const char source[] = "int value(void) { return 1; }";
    kc_request *module = kc_request_module("module");
    kc_request_add_source(module, "a.c", source, strlen(source));
    for (int round = 0; round < ROUNDS; round++) {
        int key = round % GROUPS;
        kc_request *group = kc_request_group("threads", &key, sizeof key);
        kc_job *job = kc_start(client, module, KC_DEFAULT_TIMEOUT);
        kc_job_free(kc_start(client, group, KC_DEFAULT_TIMEOUT));
        check(kc_get(client, group, KC_DEFAULT_TIMEOUT));
        kc_job_progress(job);
        check(kc_job_finish(job));
        kc_request_free(group);
    }
    kc_request_free(module);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    client = kc_client_new(NULL);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    kc_client_free(client);
    return 0;
}
