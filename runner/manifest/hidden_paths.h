/* Ties an entry where a path may have reached its code, or chosen its inputs, in a form that a
 * search for the path cannot find: through macros, binary formats, wrappers and derived names. */
#ifndef RUNNER_MANIFEST_HIDDEN_PATHS_H
#define RUNNER_MANIFEST_HIDDEN_PATHS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"
#include "toolchain/path_macros.h"

/* For an input that binary_starts() with its first bytes. False with errno. */
bool hidden_paths_scan_binary(struct relocation *relocation, const char *path, int fd);

/* For any text input, and for one that was run. */
void hidden_paths_scan_text(struct relocation *relocation, const char *path, const char *text,
                            size_t size);
void hidden_paths_scan_script(struct relocation *relocation, const char *text, struct arena *arena);

/* For trace.on_temporary: a fat binary compresses its PTX, but nvcc first writes that to a file. */
void hidden_paths_scan_temporary(void *relocation, const char *path);

/* The same for a JIT's module, whose strings are messages. */
void hidden_paths_scan_temporary_names(void *relocation, const char *path);

/* Whether a step of the build, such as a wrapper, may have computed with any path. */
bool hidden_paths_in_steps(const struct build *build);

/* Call after the outputs are collected, and all text inputs are in `macros`. */
void hidden_paths_tie(struct build *build, struct relocation *relocation,
                      struct path_macros *macros);

#endif
