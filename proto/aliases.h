/* Aliases: the names of files that differ between callers and are left out of the key.
 *
 * The request has the output under its usual name, such as a.o for a.c, so its key is that of the
 * command that does write a.o. A stem is a hash that a JIT names its files after, and the request
 * has a text in its place that no file is called. The runner puts the actual names back before it
 * runs the command, and the entry has the keyed ones.
 *
 * For each alias an entry has a ROW_HOST, whose path is ALIAS_MARK and the keyed name. Its value is
 * ALIAS_ANY, or the one actual name that the entry is for. Without such a row, that is the keyed
 * name. No I/O. Any thread. */
#ifndef PROTO_ALIASES_H
#define PROTO_ALIASES_H

#include "proto/frame.h"

#define ALIAS_MARK "="
#define ALIAS_ANY "*"

enum alias_direction {
    ALIAS_TO_KEYED,
    ALIAS_TO_ACTUAL
};

const Wire__Alias *aliases_output(const Wire__Context *context); /* or NULL */

/* These return a text with the other names, which is `text` itself or lies in the arena. The second
 * is for the path of an output, or a word that ends in one. */
char *aliases_swap_stems(struct arena *arena, const Wire__Context *context, const char *text,
                         enum alias_direction direction);
char *aliases_swap_output(struct arena *arena, const Wire__Context *context, const char *text,
                          enum alias_direction direction);

/* Swaps the names in the words and facts of a request with one command. */
void aliases_swap_request(struct arena *arena, const Wire__Context *context, Wire__Request *request,
                          enum alias_direction direction);

#endif
