/* Slots: the folders that differ between callers, and templates that stand for them.
 * One thread per set. */
#ifndef PROTO_SLOTS_H
#define PROTO_SLOTS_H

#include "base/arena.h"
#include "base/buf.h"

enum {
    SLOT_NONE, /* an absolute path */
    SLOT_CWD,
    SLOT_HOME,
    SLOT_WORK,    /* the build's own folder, with src/, out/ and tmp/; known only to the runner */
    SLOT_ARGUMENT /* and up: folders named in the command or its environment */
};

struct slots {
    struct arena *arena;
    char **values; /* absolute and tidy, or "" */
    size_t count;
    char **reals; /* private */
};

/* A slot's value, or with `real` the same with links resolved. "" for a slot that has none. */
const char *slot_value(struct slots *slots, size_t slot, bool real);

/* How a slot's real path compares with its value: "none" if they are equal, else the difference in
 * length. gcc names a system header by its real path if that is the shorter. In the arena. */
const char *slot_resolution(struct slots *slots, size_t slot);

/* Appends `text` to a template as literal text: each $ is doubled. */
void template_quote(struct buf *out, const char *text, size_t size);
void template_slot(struct buf *out, size_t slot, bool real);

/* Appends what a template stands for. `quote`, if given, appends each slot's value. False if the
 * template is malformed or names a slot that has no value. */
bool template_expand_to(struct buf *out, struct slots *slots, const char *template, size_t size,
                        void (*quote)(struct buf *out, const char *value));

/* The same as a string in the slots' arena, or NULL. */
char *template_expand(struct slots *slots, const char *template);

/* Appends a path as make wants it in a depfile. */
void quote_for_make(struct buf *out, const char *path);

/* Whether a path belongs to the operating system. Compilers have such paths built in, so a build
 * may use one even if no argument names it. Hence a system path never becomes a slot. */
bool is_system_path(const char *path);

/* Whether a path lies in a CUDA toolkit below /usr/local. That is a system path too, but a command
 * that names its toolkit may have a slot for it, since a link and the real path both lead there. */
bool is_toolkit_path(const char *path);

#endif
