#include "daemon/core/settings.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/core/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 1 << 20
};

static struct settings current;
const struct settings *settings = &current;

#define NUMBER_PARSER(name, parser)                                                           \
    static bool name(const char *text, void *field, struct arena *arena, struct error *error) \
    {                                                                                         \
        (void)arena;                                                                          \
        return parser(text, field, error);                                                    \
    }

static bool parse_timeout(const char *text, uint64_t *milliseconds, struct error *error)
{
    if (!parse_duration(text, milliseconds, error))
        return false;
    if (!*milliseconds)
        return fail(error, ERR_INVALID, "it must be more than 0");
    return true;
}

static bool parse_level(const char *text, uint64_t *level, struct error *error)
{
    static const char *const names[] = {"error", "warning", "info", "debug"};
    for (*level = 0; *level < COUNT(names); ++*level)
        if (!strcasecmp(text, names[*level]))
            return true;
    return fail(error, ERR_INVALID, "'%s' is not error, warning, info or debug", text);
}

NUMBER_PARSER(read_count, parse_count)
NUMBER_PARSER(read_size, parse_size)
NUMBER_PARSER(read_switch, parse_switch)
NUMBER_PARSER(read_level, parse_level)
NUMBER_PARSER(read_duration, parse_duration)
NUMBER_PARSER(read_timeout, parse_timeout)

static bool read_text(const char *text, void *field, struct arena *arena, struct error *error)
{
    (void)error;
    *(char **)field = arena_strdup(arena, text);
    return true;
}

static bool read_path(const char *text, void *field, struct arena *arena, struct error *error)
{
    char cwd[PATH_MAX] = "";
    if (*text == '~')
        return fail(error, ERR_INVALID, "'~' is not expanded; write the whole path");
    if (*text && *text != '/' && !getcwd(cwd, sizeof cwd))
        return fail_errno(error, "find the working folder");
    char *path = arena_printf(arena, "%s%s%s", cwd, *cwd ? "/" : "", text);
    path_tidy(path);
    *(char **)field = path;
    return true;
}

static bool read_list(const char *text, void *field, struct arena *arena, struct error *error)
{
    (void)error;
    struct strings parts = strings_split(arena, text, ','), list = {0};
    for (size_t i = 0; i < parts.count; i++) {
        char *item = parts.items[i] + strspn(parts.items[i], " \t");
        for (size_t size = strlen(item); size && isblank((unsigned char)item[size - 1]);)
            item[--size] = '\0';
        if (*item)
            strings_add(arena, &list, item);
    }
    *(struct strings *)field = list;
    return true;
}

enum {
    COUNT,
    SIZE,
    SWITCH,
    LEVEL,
    DURATION,
    TIMEOUT,
    PATH,
    TEXT,
    LIST
};

static const struct setting_type types[] = {
    [COUNT] = {.placeholder = "N", .parse = read_count},
    [SIZE] = {.placeholder = "SIZE", .parse = read_size},
    [SWITCH] = {.placeholder = "yes|no", .parse = read_switch},
    [LEVEL] = {.placeholder = "LEVEL", .parse = read_level},
    [DURATION] = {.placeholder = "TIME", .parse = read_duration},
    [TIMEOUT] = {.placeholder = "TIME", .parse = read_timeout},
    [PATH] = {.placeholder = "PATH", .parse = read_path},
    [TEXT] = {.placeholder = "TEXT", .parse = read_text},
    [LIST] = {.placeholder = "A,B", .parse = read_list},
};

const struct setting setting_table[] = {
#define SETTING(field, name_, type_, preset_, meaning_) \
    {.name = (name_),                                   \
     .type = &types[type_],                             \
     .offset = offsetof(struct settings, field),        \
     .preset = (preset_),                               \
     .meaning = (meaning_)},
#include "daemon/core/settings.def"
    {0},
};

const struct setting *setting_find(const char *name, struct error *error)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        const char *a = setting->name, *b = name;
        while (*a && *a == (*b == '_' ? '-' : tolower((unsigned char)*b))) {
            a++;
            b++;
        }
        if (!*a && !*b)
            return setting;
    }
    error_set(error, ERR_INVALID, "'%s' is no setting", name);
    return NULL;
}

bool setting_apply(struct settings *target, const struct setting *setting, const char *text,
                   struct error *error)
{
    if (!setting->type->parse(text, (char *)target + setting->offset, &target->arena, error))
        return fail_within(error, "%s", setting->name);
    return true;
}

static bool apply_named(struct settings *target, const char *name, const char *text,
                        struct error *error)
{
    const struct setting *setting = setting_find(name, error);
    if (!setting)
        return false;
    return setting_apply(target, setting, text, error);
}

bool setting_check(const char *name, const char *text, struct error *error)
{
    struct settings scratch = {0};
    bool ok = apply_named(&scratch, name, text, error);
    arena_free(&scratch.arena);
    return ok;
}

static bool apply_file(struct settings *target, const char *path, bool optional,
                       struct error *error)
{
    struct buf text = {0};
    bool ok = read_file(path, LARGEST_FILE, &text, error);
    text_unify_line_ends(&text);
    if (!ok)
        ok = optional && error->system == ENOENT;
    else if (!config_file_parse(target, text.data, text.size, error))
        ok = fail_within(error, "%s", path);
    buf_free(&text);
    return ok;
}

static bool apply_all(struct settings *target, const char *path, bool optional,
                      char *const *overrides, size_t count, struct error *error)
{
    for (const struct setting *setting = setting_table; setting->name; setting++)
        if (!setting_apply(target, setting, setting->preset, error))
            return false;
    if (path && !apply_file(target, path, optional, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!apply_named(target, overrides[2 * i], overrides[2 * i + 1], error))
            return false;
    if (target->arena.failed)
        return fail_memory(error);
    return true;
}

bool settings_read(struct settings *target, const char *path, bool optional, char *const *overrides,
                   size_t count, struct error *error)
{
    *target = (struct settings){0};
    if (apply_all(target, path, optional, overrides, count, error))
        return true;
    arena_free(&target->arena);
    return false;
}

void settings_use(const struct settings *next)
{
    arena_free(&current.arena);
    current = *next;
}
