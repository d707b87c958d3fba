#include "client/lib/api/result.h"

#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

#define X(name, number, text) _Static_assert((int)KC_E_##name == (int)ERR_##name, text);
ERROR_CODES(X)
#undef X

const char *kc_version(void)
{
    return KERNCACHE_VERSION;
}

const char *kc_status_name(kc_status status)
{
    return error_code_name((enum error_code)status);
}

const char *kc_outcome_name(kc_outcome outcome)
{
    static const char *const names[] = {"failed", "hit", "built", "joined", "uncached", "leased"};
    return (size_t)outcome < COUNT(names) ? names[outcome] : "unknown";
}

kc_result *result_new(void)
{
    kc_result *result = calloc(1, sizeof *result);
    if (result)
        result->reason = result->reason_name = result->diagnostics = "";
    return result;
}

void result_set(kc_result *result, kc_outcome outcome, Wire__Product *product,
                const Wire__Failure *failure, const Wire__Uncached *uncached, const char *folder)
{
    struct arena *arena = &result->arena;
    char **paths = arena_array(arena, product->n_outputs, sizeof *paths);
    const char *diagnostics =
        arena_copy(arena, product->diagnostics.data, product->diagnostics.len);
    for (size_t i = 0; paths && i < product->n_outputs; i++)
        paths[i] = folder ? arena_printf(arena, "%s/%s", folder, product->outputs[i]->name)
                          : arena_printf(arena, "/proc/self/fd/%d", result->outputs.fds[i]);
    if (arena->failed) {
        result->outcome = KC_FAILED;
        result->error = out_of_memory;
        return;
    }
    result->error = (struct error){0};
    if (failure)
        result->outcome = KC_FAILED;
    else
        result->outcome = uncached ? KC_UNCACHED : outcome;
    result->reason = uncached ? uncached->detail : "";
    result->reason_name = uncached ? uncached->reason : "";
    result->product = product;
    result->failure = failure;
    result->diagnostics = diagnostics;
    result->paths = failure ? NULL : paths;
    if (failure)
        error_set(&result->error, ERR_COMPILE, "%s", failure->message);
}

kc_status kc_result_status(const kc_result *result)
{
    return result ? (kc_status)result->error.code : KC_E_MEMORY;
}

kc_status kc_result_cause(const kc_result *result)
{
    kc_status status = kc_result_status(result);
    return status == KC_E_TIMEOUT && result->daemon_silent ? KC_E_DAEMON : status;
}

const char *kc_result_error(const kc_result *result)
{
    if (!result)
        return out_of_memory.message;
    return result->error.code ? result->error.message : "";
}

kc_outcome kc_result_outcome(const kc_result *result)
{
    return result ? result->outcome : KC_FAILED;
}

const char *kc_result_reason(const kc_result *result)
{
    return result ? result->reason : "";
}

const char *kc_result_key(const kc_result *result)
{
    return result ? result->key.text : "";
}

const char *kc_result_diagnostics(const kc_result *result, size_t *size)
{
    if (size)
        *size = result && result->product ? result->product->diagnostics.len : 0;
    return result ? result->diagnostics : "";
}

int kc_result_exit_status(const kc_result *result)
{
    return result && result->failure ? (int)result->failure->status : 0;
}

size_t kc_result_count(const kc_result *result)
{
    return result && result->paths ? result->product->n_outputs : 0;
}

const char *kc_result_name(const kc_result *result, size_t index)
{
    return index < kc_result_count(result) ? result->product->outputs[index]->name : NULL;
}

const char *kc_result_path(const kc_result *result, size_t index)
{
    return index < kc_result_count(result) ? result->paths[index] : NULL;
}

int result_open(kc_result *result, size_t index)
{
    if (index >= kc_result_count(result)) {
        if (result && !result->error.code)
            error_set(&result->error, ERR_INVALID, "the result has no file number %zu", index);
        return -1;
    }
    int fd = result->outputs.count ? fcntl(result->outputs.fds[index], F_DUPFD_CLOEXEC, 3)
                                   : open(result->paths[index], O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(&result->error, "open %s", result->paths[index]);
    return fd;
}

kc_status kc_result_save(kc_result *result, size_t index, const char *path)
{
    int fd = result_open(result, index);
    if (fd < 0)
        return kc_result_status(result);
    mode_t mode = result->product->outputs[index]->mode & 0100 ? 0777 : 0666;
    bool ok = copy_file(fd, path, mode, &result->error);
    close_fd(&fd);
    return ok ? KC_OK : kc_result_status(result);
}

void kc_result_free(kc_result *result)
{
    if (!result)
        return;
    if (result->lease)
        result->drop_lease(result, false);
    if (result->connection)
        client_release(result->connection, result->hold);
    descriptors_close(&result->outputs);
    arena_free(&result->arena);
    free(result);
}
