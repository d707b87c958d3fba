#include "daemon/remote/remote_url.h"

#include "base/text.h"

#include <curl/curl.h>

#define DIGITS "0123456789"
#define PLAIN_PATH DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-._~/"

struct url_parts {
    char *scheme, *user, *password, *host, *port, *path;
};

static char *part_of(CURLU *url, CURLUPart part, unsigned flags, struct arena *arena)
{
    char *text = NULL;
    char *copy = !curl_url_get(url, part, &text, flags) && *text ? arena_strdup(arena, text) : NULL;
    curl_free(text);
    return copy;
}

/* The path comes without its slashes at either end. */
static bool split(const char *text, struct url_parts *parts, struct arena *arena,
                  struct error *error)
{
    CURLU *url = curl_url();
    bool ok = url && !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) &&
              !part_of(url, CURLUPART_QUERY, 0, arena) &&
              !part_of(url, CURLUPART_FRAGMENT, 0, arena);
    *parts = (struct url_parts){part_of(url, CURLUPART_SCHEME, 0, arena),
                                part_of(url, CURLUPART_USER, CURLU_URLDECODE, arena),
                                part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE, arena),
                                part_of(url, CURLUPART_HOST, 0, arena),
                                part_of(url, CURLUPART_PORT, 0, arena),
                                part_of(url, CURLUPART_PATH, 0, arena)};
    curl_url_cleanup(url);
    if (!ok || !parts->scheme || !parts->host || !parts->path || arena->failed)
        return fail(error, ERR_INVALID,
                    "it is not of the form SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]");
    parts->path += strspn(parts->path, "/");
    for (size_t size = strlen(parts->path); size && parts->path[size - 1] == '/';)
        parts->path[--size] = '\0';
    return true;
}

static char *folder_url(const struct url_parts *parts, struct arena *arena)
{
    return arena_printf(arena, "%s://%s%s%s/%s%s", parts->scheme, parts->host,
                        parts->port ? ":" : "", parts->port ? parts->port : "", parts->path,
                        *parts->path ? "/" : "");
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static bool is_web(const struct url_parts *parts)
{
    return !strcmp(parts->scheme, "http") || !strcmp(parts->scheme, "https");
}

static bool as_redis(struct remote_url *place, const struct url_parts *parts,
                     const char *const *secrets, struct arena *arena, struct error *error)
{
    size_t digits = strspn(parts->path, DIGITS);
    const char *rest = parts->path + digits;
    if (*rest && *rest != '/')
        return fail(error, ERR_INVALID, "the path of a Redis URL is /DATABASE[/PREFIX]");
    place->kind = REMOTE_URL_REDIS;
    place->url =
        arena_printf(arena, "%s://%s:%s/", strcmp(parts->scheme, "redis") ? "https" : "http",
                     parts->host, either(parts->port, "6379"));
    place->database =
        strspn(parts->path, "0") < digits ? arena_strndup(arena, parts->path, digits) : NULL;
    place->prefix = arena_printf(arena, "%s:", *rest ? rest + 1 : "kerncache");
    place->user = either(parts->user, secrets[KERNCACHE_REDIS_USER]);
    place->password = either(parts->password, secrets[KERNCACHE_REDIS_PASSWORD]);
    return !place->user || place->password ||
           fail(error, ERR_INVALID, "it has a user but no password");
}

/* No host is assumed: nothing is ever sent to an address that the operator did not write. */
static bool as_s3(struct remote_url *place, const struct url_parts *parts,
                  const char *const *secrets, struct arena *arena, struct error *error)
{
    const char *endpoint = either(secrets[AWS_ENDPOINT_URL_S3], secrets[AWS_ENDPOINT_URL]);
    struct url_parts server;
    if (!endpoint)
        return fail(error, ERR_INVALID, "S3 needs its server's address in AWS_ENDPOINT_URL");
    if (!split(endpoint, &server, arena, error) || !is_web(&server))
        return fail(error, ERR_INVALID, "AWS_ENDPOINT_URL is no http or https URL");
    if (parts->user || parts->port || parts->path[strspn(parts->path, PLAIN_PATH)])
        return fail(error, ERR_INVALID,
                    "it is not s3://BUCKET[/PREFIX], of letters, digits and -._~/");
    place->kind = REMOTE_URL_S3;
    place->url = arena_printf(arena, "%s%s/%s%s", folder_url(&server, arena), parts->host,
                              parts->path, *parts->path ? "/" : "");
    place->user = secrets[AWS_ACCESS_KEY_ID];
    place->password = secrets[AWS_SECRET_ACCESS_KEY];
    place->token = secrets[AWS_SESSION_TOKEN];
    place->region = either(secrets[AWS_REGION], either(secrets[AWS_DEFAULT_REGION], "us-east-1"));
    return !place->user == !place->password ||
           fail(error, ERR_INVALID, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together");
}

bool remote_url_parse(struct remote_url *place, const char *url,
                      const struct credentials *credentials, struct arena *arena,
                      struct error *error)
{
    struct url_parts parts;
    if (!split(url, &parts, arena, error))
        return false;
    *place = (struct remote_url){REMOTE_URL_HTTP, folder_url(&parts, arena), .prefix = ""};
    if (!strcmp(parts.scheme, "redis") || !strcmp(parts.scheme, "rediss"))
        return as_redis(place, &parts, credentials->values, arena, error);
    if (!strcmp(parts.scheme, "s3"))
        return as_s3(place, &parts, credentials->values, arena, error);
    place->url = place->name;
    place->user = parts.user;
    place->password = parts.password;
    place->token = credentials->values[KERNCACHE_HTTP_TOKEN];
    return is_web(&parts) ||
           fail(error, ERR_INVALID, "its scheme is not redis, rediss, s3, http or https");
}
