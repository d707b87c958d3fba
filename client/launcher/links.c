#include "client/launcher/links.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/toolchain/compiler.h"

#include <errno.h>
#include <unistd.h>

#define LAUNCHER_PATH "bin/kerncache"

static const char *const usual[] = {
#define LINK(name) name,
#include "client/launcher/links.def"
    NULL};

/* Frameworks paste their variables into shell commands and ninja files as they are. */
static bool is_one_word(const char *path)
{
    return !strpbrk(path, " \t\n\"'\\$`&|;<>()*?[]{}#:");
}

static bool make_link(struct arena *arena, const char *folder, const char *name, const char *target,
                      struct error *error)
{
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    if (arena->failed)
        return fail_memory(error);
    return !symlink(target, path) || errno == EEXIST || fail_errno(error, "create %s", path);
}

/* The folder's name follows from all that is in it, so a link that exists is right. */
static char *own_folder(struct arena *arena, const char *launcher, const char *compiler,
                        struct error *error)
{
    char base[PATH_MAX];
    if (!user_cache_folder(base, error) ||
        (!is_one_word(base) && !private_temporary_folder(base, error)))
        return NULL;
    const char *both = arena_printf(arena, "%s\n%s", launcher, compiler);
    struct digest digest = digest_of(both, strlen(both));
    char *folder = arena_printf(arena, "%s/links/%s/" LINKS_FOLDER, base, hex(&digest, 8).text);
    return (!arena->failed || fail_memory(error)) && make_folders(folder, 0700, error) ? folder
                                                                                       : NULL;
}

char *links_folder(struct arena *arena, struct error *error)
{
    char launcher[PATH_MAX], installed[PATH_MAX];
    if (!installed_path(launcher, LAUNCHER_PATH, error) ||
        !installed_path(installed, LINKS_FOLDER, error))
        return NULL;
    if (is_one_word(installed) && !access(installed, X_OK))
        return arena_strdup(arena, installed);
    char *folder = own_folder(arena, launcher, "", error);
    for (const char *const *name = usual; folder && *name; name++)
        if (!make_link(arena, folder, *name, launcher, error))
            return NULL;
    return folder;
}

char *links_for(struct arena *arena, const char *compiler, struct error *error)
{
    char launcher[PATH_MAX], *folder;
    const char *name = path_name(compiler);
    bool ok = matches_any(compiler, usual)
                  ? (folder = links_folder(arena, error)) != NULL
                  : installed_path(launcher, LAUNCHER_PATH, error) &&
                        (folder = own_folder(arena, launcher, compiler, error)) &&
                        make_link(arena, folder, LINKS_CHOICE, compiler, error) &&
                        make_link(arena, folder, name, launcher, error);
    return ok ? arena_printf(arena, "%s/%s", folder, name) : NULL;
}

char *links_launcher(struct arena *arena, struct error *error)
{
    char launcher[PATH_MAX];
    if (!installed_path(launcher, LAUNCHER_PATH, error))
        return NULL;
    if (is_one_word(launcher))
        return arena_strdup(arena, launcher);
    char *folder = own_folder(arena, launcher, "", error);
    return folder && make_link(arena, folder, path_name(launcher), launcher, error)
               ? arena_printf(arena, "%s/%s", folder, path_name(launcher))
               : NULL;
}
