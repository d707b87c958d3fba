/* Templates as people read them. The results live in the arena. No I/O. Any thread. */
#ifndef PROTO_TEMPLATE_TEXT_H
#define PROTO_TEMPLATE_TEXT_H

#include "proto/frame.h"

/* "<cwd>", "<home>", "<work>", then "<folder1>" and up; or "<folder>" unless `numbered`. */
char *describe_slot(struct arena *arena, size_t slot, bool numbered);

/* Each slot becomes its value in `context`, which may be NULL, or else its name. */
char *describe_template(struct arena *arena, const char *template, const Wire__Context *context,
                        bool numbered);

#endif
