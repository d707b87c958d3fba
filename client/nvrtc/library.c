#include "client/nvrtc/library.h"

#include "base/files.h"
#include "base/text.h"
#include "toolchain/nvrtc_files.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Takes the place of the C library's dlopen(), also for NVRTC. Given a driver, NVRTC starts it for
 * a cache of its own. That takes longer than most compiles, and no trace could vouch for it. */
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode)
{
    if (file && starts_with(path_name(file), "libcuda.so"))
        mode = 0; /* invalid, so the call fails and sets dlerror() without a search */
    void *(*real)(const char *, int);
    *(void **)&real = dlsym(RTLD_NEXT, "dlopen");
    return real(file, mode);
}

static bool find(const struct nvrtc *nvrtc, const char *name, void *function, struct error *error)
{
    void *address = dlsym(nvrtc->handle, name);
    if (!address)
        return fail(error, ERR_INVALID, "%s", dlerror());
    memcpy(function, &address, sizeof address);
    return true;
}

/* NVRTC asks the loader for its builtins by name, and gets those that are loaded already. So the
 * caller's come first, and then those beside the library. */
static bool load_builtins(const struct nvrtc *nvrtc, const char *path, char *const *builtins,
                          size_t count, struct error *error)
{
    int (*version)(int *major, int *minor);
    if (!find(nvrtc, "nvrtcVersion", &version, error))
        return false;
    int major = 0, minor = 0;
    version(&major, &minor);
    const char *file = path_name(path);
    char name[NAME_MAX], beside[PATH_MAX];
    snprintf(name, sizeof name, NVRTC_BUILTINS "%s.so.%d.%d", strstr(file, ".alt.") ? ".alt" : "",
             major, minor);
    for (size_t i = 0; i < count; i++) {
        if (!starts_with(path_name(builtins[i]), name))
            continue;
        if (!dlopen(builtins[i], RTLD_LAZY))
            return fail(error, ERR_INVALID, "%s", dlerror());
        return true;
    }
    if (path_format(beside, "%.*s%s", (int)(file - path), path, name))
        dlopen(beside, RTLD_LAZY); /* if they are not there, the loader searches for NVRTC */
    return true;
}

bool nvrtc_load(struct nvrtc *nvrtc, const char *path, char *const *builtins, size_t builtins_count,
                struct error *error)
{
    nvrtc->handle = dlopen(path, RTLD_LAZY);
    if (!nvrtc->handle)
        return fail(error, ERR_INVALID, "%s", dlerror());
    const struct {
        const char *name;
        void *function;
    } functions[] = {{.name = "nvrtcCreateProgram", .function = &nvrtc->create},
                     {.name = "nvrtcAddNameExpression", .function = &nvrtc->add_expression},
                     {.name = "nvrtcCompileProgram", .function = &nvrtc->compile},
                     {.name = "nvrtcGetLoweredName", .function = &nvrtc->lowered_name}};
    for (size_t i = 0; i < COUNT(functions); i++)
        if (!find(nvrtc, functions[i].name, functions[i].function, error))
            return false;
    return load_builtins(nvrtc, path, builtins, builtins_count, error);
}

bool nvrtc_get(const struct nvrtc *nvrtc, void *program, const char *part, char **data,
               size_t *size, struct error *error)
{
    char name[64];
    int (*get_size)(void *program, size_t *size), (*get)(void *program, char *data);
    struct error absent;
    *data = NULL;
    *size = 0;
    snprintf(name, sizeof name, "nvrtcGet%sSize", part);
    if (!find(nvrtc, name, &get_size, &absent))
        return true;
    if (get_size(program, size))
        *size = 0;
    if (!*size)
        return true;
    snprintf(name, sizeof name, "nvrtcGet%s", part);
    if (!find(nvrtc, name, &get, error))
        return false;
    *data = malloc(*size);
    if (!*data)
        return fail_memory(error);
    int status = get(program, *data);
    if (status)
        return fail(error, ERR_COMPILE, "%s() returned %d", name, status);
    return true;
}
