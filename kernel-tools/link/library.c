/* The request that builds a linked library: its sources, and where the back end's toolkit is. */
#include "kernel-tools/link/link.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_SOURCE = 1 << 30
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool exists(struct arena *arena, const char *folder, const char *name)
{
    return access(arena_printf(arena, "%s/%s", folder, name), F_OK) == 0;
}

static const char *cuda_toolkit(struct arena *arena)
{
    const char *named = setting("CUDA_HOME") ? setting("CUDA_HOME") : setting("CUDA_PATH");
    if (named)
        return named;
    struct strings folders = strings_split(arena, setting("PATH") ? setting("PATH") : "", ':');
    for (size_t i = 0; i < folders.count; i++) {
        char nvcc[PATH_MAX];
        if (realpath(arena_printf(arena, "%s/nvcc", folders.items[i]), nvcc) &&
            ends_with(nvcc, "/bin/nvcc"))
            return arena_strndup(arena, nvcc, strlen(nvcc) - strlen("/bin/nvcc"));
    }
    return "/usr/local/cuda";
}

/* A toolkit's stub has the driver's soname, so the library links where no driver is installed. */
static void add_cuda(struct arena *arena, kc_request *request)
{
    static const char *const stubs[] = {"lib64/stubs", "lib/stubs"};
    const char *toolkit = cuda_toolkit(arena), *library = "libcuda.so.1";
    if (exists(arena, toolkit, "include/cuda.h"))
        kc_request_add(request, KC_INCLUDE_DIR, arena_printf(arena, "%s/include", toolkit));
    for (size_t i = 0; i < COUNT(stubs); i++) {
        const char *folder = arena_printf(arena, "%s/%s", toolkit, stubs[i]);
        if (exists(arena, folder, "libcuda.so")) {
            kc_request_add(request, KC_LIBRARY_DIR, folder);
            library = "cuda";
        }
    }
    kc_request_add(request, KC_LIBRARY, library);
}

static void add_hip(struct arena *arena, kc_request *request)
{
    const char *toolkit = setting("ROCM_PATH") ? setting("ROCM_PATH") : "/opt/rocm";
    kc_request_add(request, KC_INCLUDE_DIR, arena_printf(arena, "%s/include", toolkit));
    kc_request_add(request, KC_LIBRARY_DIR, arena_printf(arena, "%s/lib", toolkit));
    kc_request_add(request, KC_LIBRARY, "amdhip64");
}

static bool has_no_arguments(const struct variant *variant)
{
    for (size_t i = 0; i < variant->signature.count; i++)
        if (variant->signature.items[i].hint != HINT_ONE)
            return false;
    return true;
}

/* For a variant without arguments Triton writes "(CUstream stream, )", which is not C. */
static bool add_with_fixed_prototype(struct arena *arena, const struct variant *variant,
                                     const char *path, kc_request *request, struct error *error)
{
    struct buf text = {0};
    bool ok = read_file(path, LARGEST_SOURCE, &text, error);
    char *fault = ok ? strstr(text.data, " stream, )") : NULL;
    if (fault)
        fault[strlen(" stream")] = ' ';
    if (ok)
        kc_request_add_source(request, arena_printf(arena, "%.200s.c", variant->symbol), text.data,
                              text.size);
    buf_free(&text);
    return ok;
}

static bool add_variant(struct arena *arena, const struct variant *variant, kc_request *request,
                        struct error *error)
{
    const char *path = source_beside(arena, variant->location.path);
    if (access(path, R_OK))
        return fail_errno(error, "%s: its source, %s", variant->location.path, path);
    if (has_no_arguments(variant))
        return add_with_fixed_prototype(arena, variant, path, request, error);
    kc_request_add(request, KC_SOURCE_FILE, path);
    return true;
}

bool library_request(const struct library *library, const struct variant_list *variants,
                     const char *dispatcher, kc_request *request, struct error *error)
{
    struct arena arena = {0};
    bool ok = true;
    kc_request_add_source(request, "dispatcher.c", dispatcher, strlen(dispatcher));
    for (size_t i = 0; ok && i < variants->count; i++)
        if (!i || variants->items[i].location.path != variants->items[i - 1].location.path)
            ok = add_variant(&arena, &variants->items[i], request, error);
    (strcmp(library->backend->name, "hip") ? add_cuda : add_hip)(&arena, request);
    /* Two libraries may hold different variants of one name, and each must call its own. */
    kc_request_add(request, KC_FLAG, "-Wl,-Bsymbolic");
    ok = arena.failed ? fail_memory(error) : ok;
    arena_free(&arena);
    return ok;
}
