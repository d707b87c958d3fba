#include "client/lib/plan/environment.h"

#include "base/text.h"
#include "client/lib/plan/relocate.h"
#include "client/lib/toolchain/compiler.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const search_paths[] = {"CPATH=*",
                                           "C_INCLUDE_PATH=*",
                                           "CPLUS_INCLUDE_PATH=*",
                                           "OBJC_INCLUDE_PATH=*",
                                           "LIBRARY_PATH=*",
                                           "LD_LIBRARY_PATH=*",
                                           "COMPILER_PATH=*",
                                           "GCC_EXEC_PREFIX=*",
                                           "CUDA_HOME=*",
                                           "CUDA_PATH=*",
                                           "ROCM_PATH=*",
                                           "HIP_PATH=*",
                                           "CONDA_BUILD_SYSROOT=*",
                                           NULL};

static const char *const others[] = {"LANG=*",
                                     "LANGUAGE=*",
                                     "LC_ALL=*",
                                     "LC_CTYPE=*",
                                     "LC_MESSAGES=*",
                                     "TZ=*",
                                     "SOURCE_DATE_EPOCH=*",
                                     "GCC_COLORS=*",
                                     "GCC_URLS=*",
                                     "GCC_EXTRA_DIAGNOSTIC_OUTPUT=*",
                                     "NO_COLOR=*",
                                     "GCC_COMPARE_DEBUG=*",
                                     "GNUTARGET=*",
                                     "LDEMULATION=*",
                                     "LD_RUN_PATH=*",
                                     "CCC_OVERRIDE_OPTIONS=*",
                                     "NVCC_PREPEND_FLAGS=*",
                                     "NVCC_APPEND_FLAGS=*",
                                     "NVCC_CCBIN=*",
                                     "PTXAS_OPTIONS=*",
                                     "PTXAS_FLAGS=*",
                                     "CUDAFE_FLAGS=*",
                                     "CLANG_NO_DEFAULT_CONFIG=*",
                                     "NIX_*",
                                     "SPACK_*",
                                     "OMPI_CC=*",
                                     "OMPI_CXX=*",
                                     "MPICH_CC=*",
                                     "MPICH_CXX=*",
                                     NULL};

const char *environment_path(void)
{
    const char *path = getenv("PATH");
    return path ? path : "/bin:/usr/bin";
}

char *environment_compiler_path(struct arena *arena)
{
    const char *path = environment_path();
    if (!strstr(path, LINKS_FOLDER))
        return arena_strdup(arena, path);
    struct strings folders = strings_split(arena, path, ':'), kept = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!ends_with(folders.items[i], LINKS_FOLDER) &&
            !ends_with(folders.items[i], LINKS_FOLDER "/"))
            strings_add(arena, &kept, folders.items[i]);
    /* An empty list would mean the working folder. */
    return kept.count ? strings_join(arena, kept.items, kept.count, ":") : "/dev/null";
}

struct strings environment_flags(struct arena *arena)
{
    const char *before = getenv("NVCC_PREPEND_FLAGS"), *after = getenv("NVCC_APPEND_FLAGS");
    if (!before && !after)
        return (struct strings){0};
    return strings_split(
        arena, arena_printf(arena, "%s %s", before ? before : "", after ? after : ""), ' ');
}

bool environment_is_relative(void)
{
    /* An empty item means the working folder too, but is nearly always a slip of `X=$X:/folder`. */
    for (char **variable = environ; variable && *variable; variable++)
        if (matches_any(*variable, search_paths))
            for (const char *at = strchr(*variable, '='); at; at = strchr(at + 1, ':'))
                if (at[1] && at[1] != '/' && at[1] != ':')
                    return true;
    return false;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* $KERNCACHE_ENV as patterns for matches_any(). */
static struct strings chosen_names(struct arena *arena)
{
    const char *setting = getenv("KERNCACHE_ENV");
    struct strings patterns = {0};
    for (const char *at = setting; at && *(at += strspn(at, ", "));) {
        int size = (int)strcspn(at, ", ");
        strings_add(arena, &patterns,
                    arena_printf(arena, "%.*s%s", size, at, at[size - 1] == '*' ? "" : "=*"));
        at += size;
    }
    return patterns;
}

void environment_add(struct plan *plan)
{

    struct arena *arena = &plan->arena;
    struct strings chosen = chosen_names(arena), listed = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (matches_any(*variable, search_paths) || matches_any(*variable, others) ||
            (chosen.count && matches_any(*variable, (const char *const *)chosen.items) &&
             !variable_is_unkeyed(*variable)))
            strings_add(arena, &listed, *variable);
    if (listed.count)
        qsort(listed.items, listed.count, sizeof *listed.items, by_text);
    for (size_t i = 0; i < listed.count; i++)
        ARENA_PUSH(
            arena, plan->request.environment, plan->request.n_environment,
            relocate_variable(plan, listed.items[i], matches_any(listed.items[i], search_paths)));

    Wire__Context *context = &plan->context;
    ARENA_PUSH(arena, context->environment, context->n_environment,
               arena_printf(arena, "PATH=%s", environment_compiler_path(arena)));
    const char *home = getenv("HOME");
    if (home)
        ARENA_PUSH(arena, context->environment, context->n_environment,
                   arena_printf(arena, "HOME=%s", home));
    if (home && *home == '/')
        path_tidy(context->slots[SLOT_HOME] = arena_strdup(arena, home));
}
