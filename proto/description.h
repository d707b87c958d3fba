/* An entry's description: the named fields, such as a target or a kernel's constants, by which
 * people tell it from others with its label. No I/O. Any thread.
 *
 * What passes a limit is cut or left out. It is never an error. */
#ifndef PROTO_DESCRIPTION_H
#define PROTO_DESCRIPTION_H

#include "proto/frame.h"

/* Adds a field, or replaces the one that has its name. */
void description_add(struct arena *arena, Wire__Description *description, Wire__Field__Style style,
                     const char *name, const char *value);

/* A copy that keeps to the limits, whoever made the original. NULL if that is NULL or empty. */
Wire__Description *description_copy(struct arena *arena, const Wire__Description *original);

/* The field of `description`, which may be NULL, that has this name; or NULL. */
const Wire__Field *description_find(const Wire__Description *description, const char *name);

bool field_equal(const Wire__Field *a, const Wire__Field *b); /* each may be NULL */

/* The value as it is listed. A cut one ends in "..." and a digest is in hexadecimal. */
const char *field_text(struct arena *arena, const Wire__Field *field);

#endif
