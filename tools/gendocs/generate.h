/* The build's generator of manual pages and shell completion. Main thread. */
#ifndef TOOLS_GENDOCS_GENERATE_H
#define TOOLS_GENDOCS_GENERATE_H

#include "base/arena.h"
#include "base/buf.h"

struct flag {
    struct strings spellings; /* "-o", "--out" */
    const char *value;        /* its placeholder, or "" */
    const char *meaning, *preset;
    const char *optional;   /* "[=VALUE]", or "" */
    struct strings choices; /* for the value, if they are few */
};

/* A command of `kerncache`, or all of `kerncached`. */
struct verb {
    const char *name, *usage, *summary;
    struct flag *flags;
    size_t flag_count;
    struct strings choices; /* for its operands */
    bool takes_keys, takes_files;
};

struct program {
    const char *name;
    struct verb *verbs;
    size_t count;
    bool has_commands; /* else it has one verb */
};

struct program read_commands(struct arena *arena);
struct program read_settings(struct arena *arena, bool with_other_flags);

bool flag_takes_file(const struct flag *flag);

/* Replaces @VERSION@, @COMMANDS@, @FLAGS@ and @SETTINGS@. */
void write_manual(struct buf *out, struct arena *arena, const char *template);

void write_bash(struct buf *out, struct arena *arena, const struct program *program);
void write_zsh(struct buf *out, struct arena *arena, const struct program *program);
void write_fish(struct buf *out, struct arena *arena, const struct program *program);

#endif
