#include "client/launcher/links.h"

#include "base/digest.h"
#include "base/paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_one_word(const char *path)
{
    return !strpbrk(path, " \t\n\"'\\$`&|;<>()*?[]{}#:");
}

/* The link's name is a digest of its target, so a link that exists is right. It is not in the cache
 * folder, which users empty while jobs run. */
static char *link_to(struct arena *arena, const char *prefix, struct error *error)
{
    char folder[PATH_MAX];
    if (!private_temporary_folder(folder, error))
        return NULL;
    struct digest digest = digest_of(prefix, strlen(prefix));
    char *link = arena_printf(arena, "%s/prefix-%s", folder, hex(&digest, 8).text);
    if (arena->failed)
        *error = out_of_memory;
    else if (!is_one_word(link))
        error_set(error, ERR_INVALID, "both %s and %s need quoting in a shell", prefix, folder);
    else if (symlink(prefix, link) && errno != EEXIST)
        error_set_errno(error, "create %s", link);
    else
        return link;
    return NULL;
}

char *links_installed_word(struct arena *arena, const char *relative, struct error *error)
{
    char path[PATH_MAX];
    if (!installed_path(path, relative, error))
        return NULL;
    if (is_one_word(path))
        return arena_strdup(arena, path);
    path[strlen(path) - strlen(relative)] = '\0';
    const char *link = link_to(arena, path, error);
    return link ? arena_printf(arena, "%s/%s", link, relative) : NULL;
}
