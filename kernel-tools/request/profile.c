/* The build option that turns scopes on. `kerncache build` compiles this file in too, so it uses
 * nothing else of the kernel library. */
#include "kernel-tools/request/profile.h"

#include "base/paths.h"
#include "base/text.h"

#include <strings.h>

static const struct {
    const char *name, *flag;
} LANGUAGES[] = {
    {"c", "-DKC_PROFILE_C"}, {"c++", "-DKC_PROFILE_CXX"}, {"cuda", "-DKC_PROFILE_CUDA"}};

bool profile_parse(const char *text, unsigned *languages, struct error *error)
{
    *languages = text && strcasecmp(text, "all") ? 0 : (1U << COUNT(LANGUAGES)) - 1;
    if (!text || *languages || !strcasecmp(text, "off"))
        return true;
    do {
        size_t size = strcspn(text += strspn(text, " "), ", "), i = 0;
        while (strlen(LANGUAGES[i].name) != size || strncasecmp(LANGUAGES[i].name, text, size))
            if (++i == COUNT(LANGUAGES))
                return fail(error, ERR_INVALID,
                            "profiling scopes work in c, c++ and cuda, not in '%.*s'", (int)size,
                            text);
        *languages |= 1U << i;
        text += size;
    } while (*text++);
    return true;
}

bool profile_add(kc_request *request, unsigned languages, struct error *error)
{
    char headers[PATH_MAX];
    if (!installed_path(headers, "include", error))
        return fail_within(error, "find the folder of <kerncache/scopes.h>");
    kc_request_add(request, KC_INCLUDE_DIR, headers);
    for (size_t i = 0; i < COUNT(LANGUAGES); i++)
        if (languages & 1U << i)
            kc_request_add(request, KC_FLAG, LANGUAGES[i].flag);
    return true;
}
