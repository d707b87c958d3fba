/* The URL of a shared folder, file:///PATH. No I/O. Any thread. */
#ifndef BASE_SHARED_FOLDER_URL_H
#define BASE_SHARED_FOLDER_URL_H

#include "base/arena.h"

bool is_folder_url(const char *text);

/* The path of such a URL, in the arena, or NULL. %XX is decoded, and all else stands for itself. */
char *folder_url_path(const char *url, struct arena *arena, struct error *error);

#endif
