/* What the daemon and kerncache-folder say to each other, on the program's standard input, which is
 * a socket. Each message is a struct, followed by `size` bytes of an object. */
#ifndef DAEMON_REMOTE_STORES_FOLDER_MESSAGES_H
#define DAEMON_REMOTE_STORES_FOLDER_MESSAGES_H

#include "base/shared_folder/trim.h"

#include <limits.h>

/* The program's first argument. It changes with these structs, since an upgrade can replace the
 * program under a running daemon. */
#define FOLDER_PROTOCOL "1"

struct folder_request {
    enum {
        FOLDER_GET,
        FOLDER_PUT,
        FOLDER_DELETE,
        FOLDER_TRIM
    } kind;
    char name[NAME_MAX + 1];
    uint64_t size, piece_size, writer;
    bool more;
    struct trim_limits limits;
};

struct folder_reply {
    struct error error; /* ERR_NONE after a success */
    bool found;
    uint64_t size;
    struct trim_result trimmed;
};

#endif
