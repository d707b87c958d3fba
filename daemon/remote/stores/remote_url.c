#include "daemon/remote/stores/remote_url.h"

#include "base/shared_folder/url.h"
#include "base/text.h"

#include <curl/curl.h>

#define DIGITS "0123456789"
#define PLAIN_PATH DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-._~/"

struct url_parts {
    char *scheme, *user, *password, *host, *port, *path;
};

static char *part_of(CURLU *handle, CURLUPart part, unsigned flags, struct arena *arena)
{
    char *text = NULL;
    char *copy = NULL;
    CURLUcode result = curl_url_get(handle, part, &text, flags);
    if (!result && *text)
        copy = arena_strdup(arena, text);
    curl_free(text);
    return copy;
}

/* The path comes without its slashes at either end. */
static bool split(const char *text, struct url_parts *parts, struct arena *arena,
                  struct error *error)
{
    CURLU *handle = curl_url();
    bool parsed = false;
    if (handle)
        parsed = !curl_url_set(handle, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    bool ok = parsed && !part_of(handle, CURLUPART_QUERY, 0, arena) &&
              !part_of(handle, CURLUPART_FRAGMENT, 0, arena);
    *parts =
        (struct url_parts){.scheme = part_of(handle, CURLUPART_SCHEME, 0, arena),
                           .user = part_of(handle, CURLUPART_USER, CURLU_URLDECODE, arena),
                           .password = part_of(handle, CURLUPART_PASSWORD, CURLU_URLDECODE, arena),
                           .host = part_of(handle, CURLUPART_HOST, 0, arena),
                           .port = part_of(handle, CURLUPART_PORT, 0, arena),
                           .path = part_of(handle, CURLUPART_PATH, 0, arena)};
    curl_url_cleanup(handle);
    if (!ok || !parts->scheme || !parts->host || !parts->path || arena->failed)
        return fail(error, ERR_INVALID,
                    "it is not of the form SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]");
    parts->path += strspn(parts->path, "/");
    for (size_t size = strlen(parts->path); size && parts->path[size - 1] == '/';)
        parts->path[--size] = '\0';
    return true;
}

static char *joined_url(const struct url_parts *parts, struct arena *arena)
{
    return arena_printf(arena, "%s://%s%s%s/%s%s", parts->scheme, parts->host,
                        parts->port ? ":" : "", parts->port ? parts->port : "", parts->path,
                        *parts->path ? "/" : "");
}

static const char *first_set(const char *first, const char *second)
{
    return first ? first : second;
}

static bool is_web(const struct url_parts *parts)
{
    return !strcmp(parts->scheme, "http") || !strcmp(parts->scheme, "https");
}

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

/* No host is assumed: nothing is ever sent to an address that the operator did not write. */
static bool parse_s3(struct remote_url *url, const struct url_parts *parts,
                     const char *const *secrets, struct arena *arena, struct error *error)
{
    const char *endpoint = first_set(secrets[AWS_ENDPOINT_URL_S3], secrets[AWS_ENDPOINT_URL]);
    struct url_parts server;
    if (!endpoint)
        return fail(error, ERR_INVALID, "S3 needs its server's address in AWS_ENDPOINT_URL");
    if (!split(endpoint, &server, arena, error) || !is_web(&server))
        return fail(error, ERR_INVALID, "AWS_ENDPOINT_URL is no http or https URL");
    if (parts->user || parts->port || parts->path[strspn(parts->path, PLAIN_PATH)])
        return fail(error, ERR_INVALID,
                    "it is not s3://BUCKET[/PREFIX], of letters, digits and -._~/");
    url->kind = REMOTE_URL_S3;
    url->base = arena_printf(arena, "%s%s/%s%s", joined_url(&server, arena), parts->host,
                             parts->path, *parts->path ? "/" : "");
    url->user = secrets[AWS_ACCESS_KEY_ID];
    url->password = secrets[AWS_SECRET_ACCESS_KEY];
    url->token = secrets[AWS_SESSION_TOKEN];
    url->region =
        first_set(secrets[AWS_REGION], first_set(secrets[AWS_DEFAULT_REGION], "us-east-1"));
    if (!url->user != !url->password)
        return fail(error, ERR_INVALID, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together");
    return true;
}

void remote_url_of_folder(struct remote_url *url, const char *path, struct arena *arena)
{
    *url = (struct remote_url){.kind = REMOTE_URL_FOLDER,
                               .name = arena_printf(arena, "file://%s", path),
                               .base = arena_strdup(arena, path),
                               .prefix = ""};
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
    if (!split(text, &parts, arena, error))
        return false;
    *url = (struct remote_url){
        .kind = REMOTE_URL_HTTP, .name = joined_url(&parts, arena), .prefix = ""};
    if (!strcmp(parts.scheme, "redis") || !strcmp(parts.scheme, "rediss"))
        return parse_redis(url, &parts, credentials->values, arena, error);
    if (!strcmp(parts.scheme, "s3"))
        return parse_s3(url, &parts, credentials->values, arena, error);
    url->base = url->name;
    url->user = parts.user;
    url->password = parts.password;
    url->token = credentials->values[KERNCACHE_HTTP_TOKEN];
    if (!is_web(&parts))
        return fail(error, ERR_INVALID, "its scheme is not file, redis, rediss, s3, http or https");
    return true;
}
