#include "client/launcher/links.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "toolchain/family.h"
#include "toolchain/program.h"

#include <errno.h>
#include <unistd.h>

#define LAUNCHER_PATH "bin/kerncache"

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
    if (symlink(target, path) && errno != EEXIST)
        return fail_errno(error, "create %s", path);
    return true;
}

/* The folder's name is a digest of its links' targets, so a link that exists there is right. */
static char *own_folder(struct arena *arena, const char *launcher, const char *compiler,
                        struct error *error)
{
    char base[PATH_MAX];
    if (!user_cache_folder(base, error))
        return NULL;
    if (!is_one_word(base) && !private_temporary_folder(base, error))
        return NULL;
    const char *both = arena_printf(arena, "%s\n%s", launcher, compiler);
    struct digest digest = digest_of(both, strlen(both));
    char *folder = arena_printf(arena, "%s/links/%s/" LINKS_FOLDER, base, hex(&digest, 8).text);
    if (arena->failed) {
        *error = out_of_memory;
        return NULL;
    }
    return make_folders(folder, 0700, error) ? folder : NULL;
}

char *links_folder(struct arena *arena, struct error *error)
{
    char launcher[PATH_MAX], installed[PATH_MAX];
    if (!installed_path(launcher, LAUNCHER_PATH, error))
        return NULL;
    if (!installed_path(installed, LINKS_FOLDER, error))
        return NULL;
    if (is_one_word(installed) && !access(installed, X_OK))
        return arena_strdup(arena, installed);
    char *folder = own_folder(arena, launcher, "", error);
    if (!folder)
        return NULL;
    for (size_t i = 0; families[i]; i++)
        for (const char *const *name = family_list(families[i], LIST_PROGRAMS); *name; name++)
            if (!make_link(arena, folder, *name, launcher, error))
                return NULL;
    return folder;
}

/* A folder with one link, for a compiler that is chosen by its path or has an unusual name. */
static char *folder_for_choice(struct arena *arena, const char *compiler, struct error *error)
{
    char launcher[PATH_MAX];
    if (!installed_path(launcher, LAUNCHER_PATH, error))
        return NULL;
    char *folder = own_folder(arena, launcher, compiler, error);
    if (!folder)
        return NULL;
    if (!make_link(arena, folder, LINKS_CHOICE, compiler, error))
        return NULL;
    if (!make_link(arena, folder, path_name(compiler), launcher, error))
        return NULL;
    return folder;
}

char *links_for(struct arena *arena, const char *compiler, struct error *error)
{
    const char *folder = family_any_lists(LIST_PROGRAMS, compiler)
                             ? links_folder(arena, error)
                             : folder_for_choice(arena, compiler, error);
    return folder ? arena_printf(arena, "%s/%s", folder, path_name(compiler)) : NULL;
}

char *links_launcher(struct arena *arena, struct error *error)
{
    char launcher[PATH_MAX];
    if (!installed_path(launcher, LAUNCHER_PATH, error))
        return NULL;
    if (is_one_word(launcher))
        return arena_strdup(arena, launcher);
    char *folder = own_folder(arena, launcher, "", error);
    if (!folder || !make_link(arena, folder, LAUNCHER_NAME, launcher, error))
        return NULL;
    return arena_printf(arena, "%s/" LAUNCHER_NAME, folder);
}
