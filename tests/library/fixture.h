/* A scratch folder, a daemon with one worker, and a client. */
#ifndef TESTS_LIBRARY_FIXTURE_H
#define TESTS_LIBRARY_FIXTURE_H

#include <criterion/criterion.h>
#include <kerncache/kerncache.h>
#include <string.h>

enum {
    TIMEOUT_MS = 60 * 1000
};

extern kc_client *client;

void set_up(void);
void tear_down(void);
void start_daemon(void);
void stop_daemon(void);
void signal_daemon(int number);

void put_file(const char *path, const char *text);

/* A module whose value() returns the expression. */
kc_request *returning(const char *expression);
kc_request *group(const char *key);

/* These free the request. */
kc_result *get(kc_request *request);
kc_job *start(kc_request *request);

/* Calls value(), and frees the result. */
int value_of(kc_result *result, kc_outcome expected);

/* Frees the result. */
void expect_error(kc_result *result, kc_status status, const char *cause);

/* Until the job waits for something that has these words in it. */
void await_progress(kc_job *job, const char *words);

#endif
