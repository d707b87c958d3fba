#include "daemon/remote/stores/url_parts.h"

#include <curl/curl.h>
#include <string.h>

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

bool url_split(const char *text, struct url_parts *parts, struct arena *arena, struct error *error)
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
    const char *path = parts->path + strspn(parts->path, "/");
    size_t size = strlen(path);
    while (size && path[size - 1] == '/')
        size--;
    parts->path = arena_strndup(arena, path, size);
    return true;
}

char *url_join(const struct url_parts *parts, struct arena *arena)
{
    return arena_printf(arena, "%s://%s%s%s/%s%s", parts->scheme, parts->host,
                        parts->port ? ":" : "", parts->port ? parts->port : "", parts->path,
                        *parts->path ? "/" : "");
}

bool url_is_web(const struct url_parts *parts)
{
    return !strcmp(parts->scheme, "http") || !strcmp(parts->scheme, "https");
}

void url_add_path(struct url_parts *parts, const char *path, struct arena *arena)
{
    parts->path =
        arena_printf(arena, "%s%s%s", parts->path, *parts->path && *path ? "/" : "", path);
}
