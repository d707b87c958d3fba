/* Tells whether a binary file is of a format whose paths can all be found. No I/O. Any thread. */
#ifndef TOOLCHAIN_BINARY_FORMAT_H
#define TOOLCHAIN_BINARY_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

enum binary_format {
    BINARY_UNKNOWN,
    BINARY_PLAIN,  /* ELF, a fat binary of nvcc, or an archive of ELF files */
    BINARY_PACKED, /* ELF with a compressed section */
    BINARY_HIDING  /* a thin archive, a precompiled header, or an object for LTO */
};

/* Called with each path or list of paths that the loader or the linker follows from an ELF file. */
typedef void binary_path_visitor(void *data, const char *text, size_t size);

/* Whether a file that starts with these bytes is no text. */
bool binary_starts(const char *start, size_t size);

/* Whether a file that starts with these bytes is a precompiled header of that compiler. */
bool binary_is_gcc_header(const char *start, size_t size);
bool binary_is_clang_header(const char *start, size_t size);

/* `visit` may be NULL. */
enum binary_format binary_inspect(const char *bytes, size_t size, binary_path_visitor *visit,
                                  void *data);

#endif
