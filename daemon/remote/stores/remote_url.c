#include "daemon/remote/stores/remote_url.h"

#include "base/shared_folder/url.h"
#include "base/text.h"
#include "daemon/remote/stores/login_file.h"
#include "daemon/remote/stores/s3_endpoint.h"

#define DIGITS "0123456789"
#define PLAIN_PATH DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-._~/"

static bool parse_redis(struct remote_url *url, const struct url_parts *parts,
                        const char *const *secrets, struct arena *arena, struct error *error)
{
    size_t digits = strspn(parts->path, DIGITS);
    const char *prefix = parts->path + digits;
    if (*prefix && *prefix != '/')
        return fail(error, ERR_INVALID, "the path of a Redis URL is /DATABASE[/PREFIX]");
    url->kind = REMOTE_URL_REDIS;
    url->base =
        arena_printf(arena, "%s://%s:%s/", strcmp(parts->scheme, "redis") ? "https" : "http",
                     parts->host, first_set(parts->port, "6379"));
    url->database =
        strspn(parts->path, "0") < digits ? arena_strndup(arena, parts->path, digits) : NULL;
    url->prefix = arena_printf(arena, "%s:", *prefix ? prefix + 1 : "kerncache");
    url->user = first_set(parts->user, secrets[KERNCACHE_REDIS_USER]);
    url->password = first_set(parts->password, secrets[KERNCACHE_REDIS_PASSWORD]);
    if (url->user && !url->password)
        return fail(error, ERR_INVALID, "it has a user but no password");
    return true;
}

/* AWS's tools read HTTP_PROXY. libcurl, and so an HTTP store, reads only http_proxy. */
static const char *proxy_for(const struct remote_url *url, const char *const *values)
{
    const char *proxy = values[http_proxy];
    if (starts_with(url->base, "https:"))
        proxy = first_set(values[https_proxy], values[HTTPS_PROXY]);
    else if (url->kind == REMOTE_URL_S3)
        proxy = first_set(proxy, values[HTTP_PROXY]);
    return first_set(proxy, first_set(values[all_proxy], values[ALL_PROXY]));
}

/* The login is kept apart, since libcurl's errors quote a proxy's URL. */
static bool parse_proxy(struct remote_url *url, const char *const *values, struct arena *arena,
                        struct error *error)
{
    const char *text = proxy_for(url, values);
    struct url_parts parts;
    if (!text)
        return true;
    if (!strstr(text, "://"))
        text = arena_printf(arena, "http://%s", text);
    if (!url_split(text, &parts, arena, error))
        return fail_within(error, "its proxy");
    url->proxy = (struct remote_proxy){.url = url_join(&parts, arena),
                                       .user = parts.user,
                                       .password = parts.password,
                                       .exceptions = first_set(values[no_proxy], values[NO_PROXY])};
    return true;
}

static bool parse_s3_login(struct remote_url *url, const char *const *secrets, struct arena *arena,
                           struct error *error)
{
    const char *command = secrets[KERNCACHE_CREDENTIAL_PROCESS];
    url->user = secrets[AWS_ACCESS_KEY_ID];
    url->password = secrets[AWS_SECRET_ACCESS_KEY];
    url->token = secrets[AWS_SESSION_TOKEN];
    if (!url->user != !url->password)
        return fail(error, ERR_INVALID, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together");
    if (command && !url->user && !login_split_words(command, &url->key_command, arena, error))
        return fail_within(error, "credential_process");
    return true;
}

static bool parse_s3(struct remote_url *url, const struct url_parts *parts,
                     const struct credentials *credentials, struct arena *arena,
                     struct error *error)
{
    struct url_parts address;
    if (parts->user || parts->port || parts->host[strspn(parts->host, PLAIN_PATH)] ||
        parts->path[strspn(parts->path, PLAIN_PATH)])
        return fail(error, ERR_INVALID,
                    "it is not s3://BUCKET[/PREFIX], of letters, digits and -._~/");
    if (!s3_endpoint_find(parts->host, credentials, &address, &url->region, arena, error))
        return false;
    url_add_path(&address, parts->path, arena);
    const char *usual_port = strcmp(address.scheme, "http") ? "443" : "80";
    if (address.port && !strcmp(address.port, usual_port))
        address.port = NULL; /* libcurl leaves it out of the header Host, which is signed */
    url->kind = REMOTE_URL_S3;
    url->base = url_join(&address, arena);
    if (!parse_s3_login(url, credentials->values, arena, error))
        return false;
    return parse_proxy(url, credentials->values, arena, error);
}

void remote_url_of_folder(struct remote_url *url, const char *path, struct arena *arena)
{
    *url = (struct remote_url){.kind = REMOTE_URL_FOLDER,
                               .name = arena_printf(arena, "file://%s", path),
                               .base = arena_strdup(arena, path),
                               .prefix = ""};
}

bool remote_url_is_s3(const char *text)
{
    return !strncasecmp(text, "s3:", strlen("s3:"));
}

bool remote_url_parse(struct remote_url *url, const char *text,
                      const struct credentials *credentials, struct arena *arena,
                      struct error *error)
{
    if (is_folder_url(text)) {
        const char *path = folder_url_path(text, arena, error);
        if (path)
            remote_url_of_folder(url, path, arena);
        return path;
    }
    struct url_parts parts;
    if (!url_split(text, &parts, arena, error))
        return false;
    *url =
        (struct remote_url){.kind = REMOTE_URL_HTTP, .name = url_join(&parts, arena), .prefix = ""};
    if (!strcmp(parts.scheme, "redis") || !strcmp(parts.scheme, "rediss"))
        return parse_redis(url, &parts, credentials->values, arena, error);
    if (remote_url_is_s3(text))
        return parse_s3(url, &parts, credentials, arena, error);
    url->base = url->name;
    url->user = parts.user;
    url->password = parts.password;
    url->token = credentials->values[KERNCACHE_HTTP_TOKEN];
    if (!url_is_web(&parts))
        return fail(error, ERR_INVALID, "its scheme is not file, redis, rediss, s3, http or https");
    return parse_proxy(url, credentials->values, arena, error);
}
