/* The daemon's settings, from settings.def. Loop thread: work on other threads takes copies. */
#ifndef DAEMON_CORE_SETTINGS_H
#define DAEMON_CORE_SETTINGS_H

#include "base/arena.h"

#include <stdint.h>

typedef uint64_t setting_COUNT, setting_SIZE, setting_SWITCH, setting_LEVEL;
typedef uint64_t setting_DURATION, setting_TIMEOUT; /* milliseconds; a timeout is never 0 */
typedef const char *setting_PATH, *setting_TEXT;    /* "" if unset; a path is made absolute */
typedef struct strings setting_LIST;                /* written with commas between */

struct settings {
#define SETTING(field, name, type, preset, meaning) setting_##type field;
#include "daemon/core/settings.def"
#undef SETTING
    struct arena arena;
};

/* A reload frees the strings and lists in `settings`, so keep no pointer to one past a callback. */
extern const struct settings *settings;

struct setting_type {
    const char *placeholder;
    bool (*parse)(const char *text, void *field, struct arena *arena, struct error *error);
};

struct setting {
    const char *name;
    const struct setting_type *type;
    size_t offset;
    const char *preset, *meaning;
};

enum {
#define SETTING(field, name, type, preset, meaning) SETTING_INDEX_##field,
#include "daemon/core/settings.def"
#undef SETTING
    SETTING_COUNT
};

extern const struct setting setting_table[]; /* ends in a row without a name */

/* In any letter case, and with '_' or '-'. NULL sets the error. */
const struct setting *setting_find(const char *name, struct error *error);
bool setting_apply(struct settings *target, const struct setting *setting, const char *text,
                   struct error *error);
bool setting_check(const char *name, const char *text, struct error *error);

/* Any thread. Fills `target` from the defaults, then the file, then the overrides. */
bool settings_read(struct settings *target, const char *path, bool optional, char *const *overrides,
                   size_t count, struct error *error);
void settings_use(const struct settings *next); /* replaces `settings`, and takes the arena */

/* A limit where 0 means none. */
static inline uint64_t or_unlimited(uint64_t limit)
{
    return limit ? limit : INT64_MAX;
}

#endif
