/* Response files: @FILE for gcc and clang, --options-file for nvcc and ptxas. No I/O but through
 * `read`. Any thread. */
#ifndef CLIENT_LAUNCHER_RESPONSE_H
#define CLIENT_LAUNCHER_RESPONSE_H

#include "base/buf.h"
#include "client/launcher/command_line.h"

struct response_expansion {
    struct arena *arena;
    const struct compiler_family *family;
    bool (*read)(void *data, const char *path, struct buf *text); /* false if it cannot */
    void *data;

    struct strings words; /* the arguments, with each file's words in its place */
    bool inexact;        /* the compiler may read the files otherwise, so it must get them itself */
    size_t files, bytes; /* read so far */
};

void response_expand(struct response_expansion *expansion, char *const *words, size_t count);

#endif
