#include "base/shared_folder/url.h"

#include "base/text.h"

#include <sodium.h>

#define SCHEME "file:"
#define LOCAL_HOST "//localhost/"

bool is_folder_url(const char *text)
{
    return !strncasecmp(text, SCHEME, strlen(SCHEME));
}

static bool percent_decode(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        unsigned char byte = *from;
        if (byte == '%') {
            if (!from[1] || sodium_hex2bin(&byte, 1, from + 1, 2, NULL, NULL, NULL) || !byte)
                return false;
            from += 2;
        }
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

char *folder_url_path(const char *url, struct arena *arena, struct error *error)
{
    const char *rest = url + strlen(SCHEME);
    if (!strncasecmp(rest, LOCAL_HOST, strlen(LOCAL_HOST)))
        rest += strlen(LOCAL_HOST) - 1;
    else if (starts_with(rest, "//"))
        rest += strlen("//");
    if (*rest != '/') {
        error_set(error, ERR_INVALID, "a folder's URL is file:///PATH, with three slashes");
        return NULL;
    }
    char *path = arena_copy(arena, rest, strlen(rest));
    if (!path) {
        *error = out_of_memory;
        return NULL;
    }
    if (!percent_decode(path)) {
        error_set(error, ERR_INVALID, "in a folder's URL, write a percent sign as %%25");
        return NULL;
    }
    path_tidy(path);
    return path;
}
