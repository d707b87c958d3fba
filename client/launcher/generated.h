/* Recognises the commands with which a JIT builds a module from sources that it wrote itself, by
 * their words and files alone. Main thread. */
#ifndef CLIENT_LAUNCHER_GENERATED_H
#define CLIENT_LAUNCHER_GENERATED_H

#include "client/launcher/command_line.h"

bool generated_by_jit(const struct command_line *line, struct strings words);

/* Inductor names a file after a hash of its text and its command, which has the paths of the
 * virtual environment, and cuTile picks random letters. Returns such a stem if it starts the name
 * at the end of `path`, else NULL. */
char *generated_stem(struct arena *arena, const char *path);

#endif
