/* Links to this program that are named after compilers. Main thread.
 *
 * Each function returns a path in the arena that needs no quoting in a shell, or NULL. What the
 * installation lacks is made in the user's cache folder. */
#ifndef CLIENT_LAUNCHER_LINKS_H
#define CLIENT_LAUNCHER_LINKS_H

#include "base/arena.h"

/* The folder with a link for each usual name. These look their compiler up in $PATH. */
char *links_folder(struct arena *arena, struct error *error);

/* A link that runs `compiler`: an absolute path, or a name to look up. */
char *links_for(struct arena *arena, const char *compiler, struct error *error);

/* `kerncache` itself. */
char *links_launcher(struct arena *arena, struct error *error);

#endif
