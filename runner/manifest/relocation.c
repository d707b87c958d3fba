#include "runner/manifest/relocation.h"

#include "base/text.h"

#include <assert.h>
#include <ctype.h>

/* One subpath to write a slot's value: as given, or with links resolved. */
struct slot_prefix {
    size_t slot, size;
    const char *value;
    bool real;
    bool system;   /* no path is put down to it */
    bool has_row;  /* some row was */
    bool in_input; /* a text input starts_with_path it out */
    bool tied;
    const struct slot_prefix
        *dotdot_into; /* ".." may have led from this slot to that one around it */
};

/* A folder's name on the subpath from one slot to another inside it. */
struct path_component {
    const char *name;
    size_t size;
    bool in_input;
};

struct relocation {
    struct slots *slots;
    struct slot_prefix *prefixes;
    struct path_component *components;
    size_t prefix_count, component_count;
    struct strings dotdot_subpaths; /* what follows "../" in the inputs */
    bool used[SLOT_ARGUMENT];
};

#define EACH_PREFIX(relocation, at)                       \
    for (struct slot_prefix *at = (relocation)->prefixes; \
         at && at < (relocation)->prefixes + (relocation)->prefix_count; at++)

static void add_prefixes(struct relocation *relocation, size_t slot)
{
    const char *given = slot_value(relocation->slots, slot, false);
    for (int real = 0; real < 2; real++) {
        const char *value = slot_value(relocation->slots, slot, real);
        struct slot_prefix prefix = {slot, strlen(value), value, real, is_system_path(value)};
        if (prefix.size > 1 && !(real && !strcmp(value, given)))
            ARENA_PUSH(relocation->slots->arena, relocation->prefixes, relocation->prefix_count,
                       prefix);
    }
}

static struct path_component *find_component(const struct relocation *relocation, const char *name,
                                             size_t size)
{
    for (size_t i = 0; i < relocation->component_count; i++)
        if (relocation->components[i].size == size &&
            !memcmp(relocation->components[i].name, name, size))
            return &relocation->components[i];
    return NULL;
}

/* Whether the inputs spell each name in `subpath`. The first call makes them look for the names. */
static bool subpath_is_in_inputs(struct relocation *relocation, const char *subpath)
{
    bool in_input = true;
    for (size_t size; *subpath; subpath += size + (subpath[size] == '/')) {
        size = strcspn(subpath, "/");
        struct path_component *component = find_component(relocation, subpath, size);
        in_input &= component && component->in_input;
        if (!component)
            ARENA_PUSH(relocation->slots->arena, relocation->components,
                       relocation->component_count, ((struct path_component){subpath, size}));
    }
    return in_input;
}

struct relocation *relocation_new(struct slots *slots)
{
    struct relocation *relocation = arena_alloc(slots->arena, sizeof *relocation);
    if (!relocation)
        return NULL;
    relocation->slots = slots;
    /* Among equal values, the first wins. */
    for (size_t slot = SLOT_ARGUMENT; slot < slots->count; slot++)
        add_prefixes(relocation, slot);
    add_prefixes(relocation, SLOT_CWD);
    add_prefixes(relocation, SLOT_HOME);
    EACH_PREFIX (relocation, inner) {
        EACH_PREFIX (relocation, outer) {
            const char *subpath = path_below(inner->value, outer->value);
            if (subpath)
                subpath_is_in_inputs(relocation, subpath);
        }
    }
    return relocation;
}

static struct slot_prefix *innermost(const struct relocation *relocation, const char *path)
{
    struct slot_prefix *best = NULL;
    EACH_PREFIX (relocation, at)
        if (!at->system && (!best || at->size > best->size) && path_below(path, at->value))
            best = at;
    return best;
}

struct slot_path relocation_find(const struct relocation *relocation, const char *path)
{
    const struct slot_prefix *in = innermost(relocation, path);
    return in ? (struct slot_path){in->slot, path_below(path, in->value), in->real}
              : (struct slot_path){SLOT_NONE, path};
}

struct slot_path relocation_note_row(struct relocation *relocation, const char *path)
{
    struct slot_prefix *in = innermost(relocation, path);
    if (in)
        in->has_row = true;
    return relocation_find(relocation, path);
}

static char *make_template(struct relocation *relocation, struct slot_path location)
{
    struct buf text = {0};
    if (location.slot != SLOT_NONE) {
        template_slot(&text, location.slot, location.real);
        buf_puts(&text, *location.subpath ? "/" : "");
    }
    template_quote(&text, location.subpath, strlen(location.subpath));
    char *template = arena_strdup(relocation->slots->arena, buf_text(&text));
    relocation->slots->arena->failed |= text.failed;
    buf_free(&text);
    return template;
}

char *relocation_template(struct relocation *relocation, const char *path)
{
    return make_template(relocation, relocation_note_row(relocation, path));
}

bool relocation_leads_to_slot(const struct relocation *relocation, const char *path)
{
    EACH_PREFIX (relocation, at)
        if (!at->system && path_below(at->value, path))
            return true;
    return path_below(slot_value(relocation->slots, SLOT_WORK, false), path);
}

void relocation_use(struct relocation *relocation, size_t slot)
{
    relocation->used[slot] = true;
}

static bool is_used(const struct relocation *relocation, const struct slot_prefix *prefix)
{
    return prefix->slot >= SLOT_ARGUMENT || relocation->used[prefix->slot];
}

/* The length of the deepest folder that holds both. */
static size_t common_folder(const char *path, const char *folder)
{
    size_t common = 0, i = 0;
    for (; folder[i] && folder[i] == path[i]; i++)
        if (path[i] == '/')
            common = i;
    return !folder[i] && path[i] == '/' ? i : common;
}

void relocation_note_file(struct relocation *relocation, const char *path)
{
    const struct slot_prefix *in = innermost(relocation, path);
    if (in && in->slot != SLOT_HOME)
        return;
    bool system = is_system_path(path);
    size_t nearest = in ? in->size + 1 : 1;
    for (int pass = 0; pass < 2; pass++) {
        EACH_PREFIX (relocation, at) {
            size_t common = common_folder(path, at->value);
            if (!is_used(relocation, at) || common < nearest || (system && common < at->size))
                continue;
            nearest = common;
            at->tied |= pass;
        }
    }
}

/* ".." may have led from any slot below the first `top` bytes of `path` to that path, in `in`. */
static void note_dotdot(struct relocation *relocation, struct slot_prefix *in, const char *path,
                        size_t top)
{
    EACH_PREFIX (relocation, at) {
        if (at->slot == in->slot || !is_used(relocation, at) || at->size <= top ||
            at->value[top] != '/' || memcmp(at->value, path, top))
            continue;
        if (top >= in->size && (!at->dotdot_into || at->dotdot_into == in))
            at->dotdot_into = in;
        else
            at->tied = in->tied = true;
    }
}

void relocation_note_resolved(struct relocation *relocation, const char *path)
{
    struct slot_prefix *in = innermost(relocation, path);
    if (!in || strstr(slot_value(relocation->slots, in->slot, false), "/.."))
        return;
    for (size_t i = 0; i < relocation->dotdot_subpaths.count; i++) {
        const char *subpath = relocation->dotdot_subpaths.items[i];
        size_t size = strlen(subpath);
        for (const char *at = path; (at = strstr(at + 1, subpath));)
            if (at[-1] == '/' && (!at[size] || at[size] == '/'))
                note_dotdot(relocation, in, path, at - 1 - path);
    }
}

void relocation_tie(struct relocation *relocation, const char *path)
{
    struct slot_prefix *in = innermost(relocation, path);
    if (in)
        in->tied = true;
}

static void add_tie(struct relocation *relocation, struct row_list *rows,
                    const struct slot_prefix *prefix, struct slot_path to)
{
    struct row row = {ROW_TIE, prefix->real ? ROW_REAL : 0, prefix->slot, "",
                      make_template(relocation, to)};
    ARENA_PUSH(relocation->slots->arena, rows->items, rows->count, row);
}

void relocation_add_ties(struct relocation *relocation, struct row_list *rows)
{
    EACH_PREFIX (relocation, inner) {
        if (inner->tied || (inner->in_input && inner->has_row))
            add_tie(relocation, rows, inner, (struct slot_path){SLOT_NONE, inner->value});
        EACH_PREFIX (relocation, outer) {
            const char *subpath = path_below(inner->value, outer->value);
            bool descended = subpath && inner->has_row && outer->slot != inner->slot &&
                             is_used(relocation, outer) &&
                             subpath_is_in_inputs(relocation, subpath);
            if (descended || (subpath && inner->dotdot_into == outer))
                add_tie(relocation, rows, inner,
                        (struct slot_path){outer->slot, subpath, outer->real});
        }
    }
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static bool starts_with_path(const char *at, const char *end, const char *value, size_t size)
{
    size_t left = end - at;
    return left >= size && at[1] == value[1] && !memcmp(at, value, size) &&
           (left == size || !is_name_byte(at[size]));
}

static void note_dotdot_subpath(struct relocation *relocation, const char *start, const char *end)
{
    const char *at = start;
    while (at < end && *at && !strchr("\"'<>\n\r", *at) && at - start < PATH_MAX)
        at++;
    char *subpath = arena_strndup(relocation->slots->arena, start, at - start);
    path_tidy(subpath);
    struct strings *known = &relocation->dotdot_subpaths;
    if (*subpath && !strings_contain(known->items, known->count, subpath))
        strings_add(relocation->slots->arena, known, subpath);
}

/* Looks at the paths that start within `size` bytes. They may go on to `readable`. */
static void scan(struct relocation *relocation, const char *text, size_t size, size_t readable,
                 bool input)
{
    const char *end = size ? text + size : text;
    for (const char *at = text; at < end && (at = memchr(at, '/', end - at)); at++) {
        EACH_PREFIX (relocation, prefix)
            if (starts_with_path(at, text + readable, prefix->value, prefix->size))
                *(input ? &prefix->in_input : &prefix->tied) = true;
        if (input && at - text >= 2 && at[-1] == '.' && at[-2] == '.')
            note_dotdot_subpath(relocation, at + 1, end);
        for (size_t i = 0; input && i < relocation->component_count; i++) {
            struct path_component *component = &relocation->components[i];
            component->in_input |= (size_t)(at - text) >= component->size &&
                                   at[-1] == component->name[component->size - 1] &&
                                   !memcmp(at - component->size, component->name, component->size);
        }
    }
}

void relocation_scan_input(struct relocation *relocation, const char *text, size_t size)
{
    scan(relocation, text, size, size, true);
}

void relocation_scan_output(struct relocation *relocation, const char *text, size_t size)
{
    scan(relocation, text, size, size, false);
}

/* Appends one word of a depfile, with the innermost slot that starts it, if any, as a template. */
static bool template_word(struct relocation *relocation, const char *word, size_t size,
                          struct buf *out)
{
    const struct slot_prefix *best = NULL;
    size_t taken = 0;
    struct buf quoted = {0};
    EACH_PREFIX (relocation, at) {
        quoted.size = 0;
        quote_for_make(&quoted, at->value);
        if (!at->system && quoted.size > taken && quoted.size < size && word[quoted.size] == '/' &&
            !memcmp(word, quoted.data, quoted.size)) {
            best = at;
            taken = quoted.size;
        }
    }
    out->failed |= quoted.failed;
    buf_free(&quoted);
    if (best)
        template_slot(out, best->slot, best->real);
    template_quote(out, word + taken, size - taken);
    return best;
}

void relocation_template_depfile(struct relocation *relocation, const char *text, size_t size,
                                 struct buf *out)
{
    for (size_t start = 0, end = 0; start < size; start = end) {
        while (end < size && !isspace((unsigned char)text[end]))
            end += text[end] == '\\' && end + 1 < size && text[end + 1] != '\n' ? 2 : 1;
        end += end < size;
        if (!template_word(relocation, text + start, end - start, out))
            scan(relocation, text + start, end - start, size - start, false);
    }
}
