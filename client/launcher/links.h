/* Paths of this installation that can be pasted into a shell command, a ninja file or LD_PRELOAD.
 * Main thread. */
#ifndef CLIENT_LAUNCHER_LINKS_H
#define CLIENT_LAUNCHER_LINKS_H

#include "base/arena.h"

/* Like installed_path(), but the result is one word, and is in the arena. An installation below a
 * folder such as "my venv" is reached through a link in the user's temporary folder. NULL on
 * failure. */
char *links_installed_word(struct arena *arena, const char *relative, struct error *error);

#endif
