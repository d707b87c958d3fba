/* What a compiler's arguments say, as far as the key needs it. No I/O. Any thread. */
#ifndef TOOLCHAIN_ARGUMENTS_H
#define TOOLCHAIN_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

struct argument_span {
    size_t start, size;
};

/* Finds the next path in an argument that is absolute or starts with "..", from `span`'s end on.
 * Start with a span of zeros. A macro's value is never a path: code can depend on its spelling. */
bool argument_next_path(const char *argument, const char *previous, struct argument_span *span);

/* Whether the argument asks for debug, line or profile information, all of which record paths, or
 * for a format that packs strings so that a search of the output would miss a path. */
bool argument_records_paths(const char *argument);

bool argument_maps_paths(const char *argument); /* -ffile-prefix-map and the like */

bool argument_is_source(const char *path); /* by its extension */

bool argument_wants_native_cpu(const char *argument);
bool argument_wants_native_gpu(const char *argument, const char *previous);

/* Whether the argument surely means the same in any working folder. */
bool argument_ignores_folder(const char *argument, const char *previous);

#endif
