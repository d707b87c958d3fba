/* Secrets for remote stores, and the variables that go with them. They come from the file
 * remote-credentials, else from the environment, and for S3 else from AWS's profile. Loop thread.
 */
#ifndef DAEMON_REMOTE_STORES_CREDENTIALS_H
#define DAEMON_REMOTE_STORES_CREDENTIALS_H

#include "base/arena.h"

/* X(variable, its name in an AWS profile, flags). The flags are explained in credentials.c. */
#define CREDENTIALS(X)                                                 \
    X(AWS_ACCESS_KEY_ID, "aws_access_key_id", ERASED | ONE_WORD)       \
    X(AWS_SECRET_ACCESS_KEY, "aws_secret_access_key", ERASED)          \
    X(AWS_SESSION_TOKEN, "aws_session_token", ERASED | ONE_WORD)       \
    X(KERNCACHE_CREDENTIAL_PROCESS, "credential_process", ERASED)      \
    X(AWS_REGION, "region", ERASED | ONE_WORD | PASSED_ON)             \
    X(AWS_DEFAULT_REGION, "", ERASED | ONE_WORD | PASSED_ON)           \
    X(AWS_ENDPOINT_URL, "endpoint_url", ERASED)                        \
    X(AWS_ENDPOINT_URL_S3, "", ERASED)                                 \
    X(AWS_USE_FIPS_ENDPOINT, "use_fips_endpoint", PASSED_ON)           \
    X(AWS_USE_DUALSTACK_ENDPOINT, "use_dualstack_endpoint", PASSED_ON) \
    X(KERNCACHE_S3_ADDRESSING_STYLE, "addressing_style", ONE_WORD)     \
    X(AWS_PROFILE, "", ERASED | PASSED_ON)                             \
    X(AWS_CONFIG_FILE, "", PASSED_ON)                                  \
    X(AWS_SHARED_CREDENTIALS_FILE, "", PASSED_ON)                      \
    X(AWS_CA_BUNDLE, "ca_bundle", PASSED_ON)                           \
    X(SSL_CERT_FILE, "", PASSED_ON)                                    \
    X(SSL_CERT_DIR, "", PASSED_ON)                                     \
    X(http_proxy, "", PASSED_ON)                                       \
    X(HTTP_PROXY, "", PASSED_ON)                                       \
    X(https_proxy, "", PASSED_ON)                                      \
    X(HTTPS_PROXY, "", PASSED_ON)                                      \
    X(all_proxy, "", PASSED_ON)                                        \
    X(ALL_PROXY, "", PASSED_ON)                                        \
    X(no_proxy, "", PASSED_ON)                                         \
    X(NO_PROXY, "", PASSED_ON)                                         \
    X(KERNCACHE_REDIS_USER, "", ERASED)                                \
    X(KERNCACHE_REDIS_PASSWORD, "", ERASED)                            \
    X(KERNCACHE_HTTP_TOKEN, "", ERASED)

enum credential {
#define X(name, in_profile, flags) name,
    CREDENTIALS(X)
#undef X
    CREDENTIAL_COUNT
};

struct credentials {
    const char *values[CREDENTIAL_COUNT]; /* NULL if unset or empty */
    bool profile_found;
};

/* Reads the environment, and then the file's `text`. The first call removes the
 * secrets from the environment, so that no child inherits them. */
bool credentials_load(struct credentials *credentials, const char *text, struct arena *arena,
                      struct error *error);

/* Overrides `credentials` with NAME=value lines, and with the profile in one of AWS's files. No
 * I/O, and no message quotes the text. */
bool credentials_parse(struct credentials *credentials, const char *text, struct arena *arena,
                       struct error *error);

struct aws_file {
    const char *path, *text;
};

/* Fills in what `credentials` leave open, from the profile in AWS's two files. No I/O. */
bool credentials_add_profile(struct credentials *credentials, const struct aws_file *config,
                             const struct aws_file *keys, struct arena *arena, struct error *error);

/* The daemon's environment, with those of `credentials` that a credential_process needs. */
struct strings credentials_environment(const struct credentials *credentials, struct arena *arena);

static inline const char *first_set(const char *first, const char *second)
{
    return first ? first : second;
}

#endif
