/* Which options and folder names are known to mean the same after a move. Any other keeps a command
 * from being relocated. No I/O. Any thread. */
#ifndef TOOLCHAIN_MOVABLE_H
#define TOOLCHAIN_MOVABLE_H

#include <stdbool.h>
#include <stddef.h>

/* Whether each option is in a family's lists of movable options, and each path in the arguments is
 * one that a tool opens, or copies into its output byte for byte. */
bool arguments_are_movable(char *const *arguments, size_t count);

/* Whether compilers agree on how to quote the name in a depfile. With `through_shell`, the name
 * must also survive double quotes in a shell. */
bool folder_name_is_movable(const char *name, bool through_shell);

#endif
