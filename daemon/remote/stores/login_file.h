/* The syntax of files with credentials: AWS's two, which Python's configparser defines, and
 * remote-credentials. inih would cut a session token at 200 bytes. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_LOGIN_FILE_H
#define DAEMON_REMOTE_STORES_LOGIN_FILE_H

#include "base/arena.h"

struct login_line {
    const char *section;      /* "" before the first heading */
    const char *parent;       /* "s3" for the lines indented below `s3 =`; else "" */
    const char *name, *value; /* both "" for a heading */
};

struct login_file {
    struct login_line *lines;
    size_t count;
};

/* With `continuations`, as in AWS's files, a line that is indented below a value adds to it. No
 * message quotes the text. */
bool login_file_parse(struct login_file *file, const char *text, bool continuations,
                      struct arena *arena, struct error *error);

/* The words of a command line, with a POSIX shell's quotes and backslashes, and no expansion. */
bool login_split_words(const char *text, struct strings *words, struct arena *arena,
                       struct error *error);

#endif
