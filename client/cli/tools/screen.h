/* The whole terminal, for a view that redraws. It is put back as it was when the program ends, is
 * interrupted or is suspended. Main thread. */
#ifndef CLIENT_CLI_TOOLS_SCREEN_H
#define CLIENT_CLI_TOOLS_SCREEN_H

#include "base/arena.h"

#include <stdint.h>

bool screen_open(struct error *error);
void screen_close(void);

size_t screen_rows(void);

/* Shows as much of the lines as fits. */
void screen_draw(struct arena *arena, const char *lines);

/* Returns at `deadline`, a time of now_ms(), or when a redraw is due. False if the user is done. */
bool screen_wait(int64_t deadline);

#endif
