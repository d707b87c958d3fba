/* The build's generator of manual pages, docs/variables.md and shell completion. Main thread. */
#ifndef TOOLS_GENDOCS_GENERATE_H
#define TOOLS_GENDOCS_GENERATE_H

#include "base/arena.h"
#include "base/buf.h"

struct doc_flag {
    struct strings spellings; /* "-o", "--out" */
    const char *value;        /* its placeholder, or "" */
    const char *meaning, *preset;
    const char *optional;   /* "[=VALUE]", or "" */
    struct strings choices; /* for the value, if they are few */
};

/* A command of `kerncache`, or all of `kerncached`. */
struct doc_command {
    const char *name, *usage, *summary;
    struct doc_flag *flags;
    size_t flag_count;
    struct strings choices; /* for its operands */
    bool takes_keys, takes_files;
};

struct doc_program {
    const char *name;
    struct doc_command *commands;
    size_t count;
    bool has_commands; /* else `commands` has one item, for the whole program */
};

/* A row of variables.def. One that opens a section has only `section` and `meaning`. */
struct doc_variable {
    const char *section, *names, *preset, *meaning, *page;
};

extern const struct doc_variable variable_table[]; /* ends with a row that has no `meaning` */

struct doc_program read_commands(struct arena *arena);
struct doc_program read_settings(struct arena *arena, bool with_other_flags);

bool flag_takes_file(const struct doc_flag *flag);

/* Replaces @VERSION@, @COMMANDS@, @FLAGS@, @SETTINGS@ and @VARIABLES@. */
void write_manual(struct buf *out, struct arena *arena, const char *template);

void write_variables_page(struct buf *out);

void write_bash(struct buf *out, struct arena *arena, const struct doc_program *program);
void write_zsh(struct buf *out, struct arena *arena, const struct doc_program *program);
void write_fish(struct buf *out, struct arena *arena, const struct doc_program *program);

#endif
