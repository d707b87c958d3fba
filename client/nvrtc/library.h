/* Loads a libnvrtc, whose header need not be installed. One thread. */
#ifndef CLIENT_NVRTC_LIBRARY_H
#define CLIENT_NVRTC_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

/* The functions of nvrtc.h. Each returns an nvrtcResult, which is 0 for success. */
struct nvrtc {
    void *handle;
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  char *const *headers, char *const *header_names);
    int (*add_expression)(void *program, const char *expression);
    int (*compile)(void *program, int option_count, char *const *options);
    int (*lowered_name)(void *program, const char *expression, const char **name);
};

/* `builtins` are the builtins libraries that the caller has loaded from other folders. */
bool nvrtc_load(struct nvrtc *nvrtc, const char *path, char *const *builtins, size_t builtins_count,
                struct error *error);

/* What nvrtcGetPART() gives, on the heap. `*size` is 0 if the library or the program has no such
 * part. */
bool nvrtc_get(const struct nvrtc *nvrtc, void *program, const char *part, char **data,
               size_t *size, struct error *error);

#endif
