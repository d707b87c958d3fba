#include "runner/manifest/relocation.h"

#include "base/text.h"

#include <assert.h>
#include <ctype.h>
#include <uthash.h>

/* A slot's value as a path may start with it: as given, or with links resolved. */
struct slot_prefix {
    size_t slot, size;
    size_t plain_size; /* of the start of `value` that no tool would escape */
    const char *value;
    bool real;     /* links are resolved */
    bool system;   /* is_fixed(): no path is assigned to this prefix */
    bool has_row;  /* the manifest has a row below this prefix */
    bool in_input; /* a text input contains `value` */
    bool tied;     /* the entry is valid only where the slot has this value */
    bool source;   /* a source that an argument names lies below this prefix */
    bool resolved; /* realpath() was asked for another file below this prefix */
    bool shown;    /* a depfile or a prefix map shows a path below this prefix */
    /* An enclosing slot, in which ".." from this slot may have reached a file. */
    const struct slot_prefix *dotdot_into;
};

/* A folder's name in the subpath from one slot to another slot inside it. */
struct path_component {
    const char *name;
    size_t size;
    bool in_input; /* a text input contains the name, with a slash after it */
};

/* What follows a "../" in an input. */
struct dotdot_subpath {
    UT_hash_handle hh;
};

enum scanned {
    SCANNED_OUTPUT,
    SCANNED_INPUT,
    SCANNED_SEARCH_PATH /* an input whose ".." no tool resolves */
};

struct relocation {
    struct slots *slots;
    struct slot_prefix *prefixes;
    struct path_component *components;
    size_t prefix_count, component_count;
    struct dotdot_subpath *dotdot_subpaths;
    unsigned reach; /* of enum tie_reach */
    bool forced;
    bool moves_toolkit;       /* the client made a slot of an is_toolkit_path() */
    bool used[SLOT_ARGUMENT]; /* see relocation_use() */
};

#define EACH_PREFIX(relocation, at)                       \
    for (struct slot_prefix *at = (relocation)->prefixes; \
         at && at < (relocation)->prefixes + (relocation)->prefix_count; at++)

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static size_t plain_size(const char *path)
{
    size_t size = 0;
    while (is_name_byte(path[size]) || path[size] == '/' || path[size] == '.')
        size++;
    return size;
}

static bool is_fixed(const struct relocation *relocation, const char *path)
{
    return is_system_path(path) && !(relocation->moves_toolkit && is_toolkit_path(path));
}

static void add_prefixes(struct relocation *relocation, size_t slot)
{
    const char *given = slot_value(relocation->slots, slot, false);
    for (int real = 0; real < 2; real++) {
        const char *value = slot_value(relocation->slots, slot, real);
        struct slot_prefix prefix = {.slot = slot,
                                     .size = strlen(value),
                                     .plain_size = plain_size(value),
                                     .value = value,
                                     .real = real,
                                     .system = is_fixed(relocation, value)};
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

/* Makes scan() look for each name in `subpath`. */
static void add_components(struct relocation *relocation, const char *subpath)
{
    for (size_t size; *subpath; subpath += size + (subpath[size] == '/')) {
        size = strcspn(subpath, "/");
        struct path_component component = {.name = subpath, .size = size};
        if (!find_component(relocation, subpath, size))
            ARENA_PUSH(relocation->slots->arena, relocation->components,
                       relocation->component_count, component);
    }
}

/* Whether the inputs contain each name in `subpath`, which add_components() was given. */
static bool subpath_is_in_inputs(const struct relocation *relocation, const char *subpath)
{
    for (size_t size; *subpath; subpath += size + (subpath[size] == '/')) {
        size = strcspn(subpath, "/");
        const struct path_component *component = find_component(relocation, subpath, size);
        if (!component || !(component->in_input || relocation->reach & TIE_NESTING))
            return false;
    }
    return true;
}

struct relocation *relocation_new(struct slots *slots)
{
    struct relocation *relocation = arena_alloc(slots->arena, sizeof *relocation);
    if (!relocation)
        return NULL;
    relocation->slots = slots;
    for (size_t slot = SLOT_ARGUMENT; slot < slots->count; slot++)
        relocation->moves_toolkit |= is_system_path(slot_value(slots, slot, false));
    /* Among equal values, the first wins. */
    for (size_t slot = SLOT_ARGUMENT; slot < slots->count; slot++)
        add_prefixes(relocation, slot);
    add_prefixes(relocation, SLOT_CWD);
    add_prefixes(relocation, SLOT_HOME);
    EACH_PREFIX (relocation, inner) {
        EACH_PREFIX (relocation, outer) {
            const char *subpath = path_below(inner->value, outer->value);
            if (subpath)
                add_components(relocation, subpath);
        }
    }
    return relocation;
}

static struct slot_prefix *innermost_prefix(const struct relocation *relocation, const char *path)
{
    struct slot_prefix *best = NULL;
    EACH_PREFIX (relocation, at)
        if (!at->system && (!best || at->size > best->size) && path_below(path, at->value))
            best = at;
    return best;
}

struct slot_path relocation_find(const struct relocation *relocation, const char *path)
{
    const struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (!owner)
        return (struct slot_path){.slot = SLOT_NONE, .subpath = path};
    return (struct slot_path){
        .slot = owner->slot, .subpath = path_below(path, owner->value), .real = owner->real};
}

struct slot_path relocation_note_row(struct relocation *relocation, const char *path)
{
    struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (owner)
        owner->has_row = true;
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
    assert(slot < SLOT_ARGUMENT);
    relocation->used[slot] = true;
}

static bool is_used(const struct relocation *relocation, const struct slot_prefix *prefix)
{
    return prefix->slot >= SLOT_ARGUMENT || relocation->used[prefix->slot];
}

/* The length of the deepest folder that holds both `path` and `folder`. */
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
    const struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (owner && owner->slot != SLOT_HOME)
        return;
    bool system = is_fixed(relocation, path);
    size_t nearest = owner ? owner->size + 1 : 1;
    /* Pass 0 finds how near the nearest slots are, and pass 1 ties those slots. */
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

/* `path` lies in `owner`. ".." may have led to it from any slot below its first `top` bytes. */
static void note_dotdot(struct relocation *relocation, struct slot_prefix *owner, const char *path,
                        size_t top)
{
    EACH_PREFIX (relocation, at) {
        if (at->slot == owner->slot || !is_used(relocation, at) || at->size <= top ||
            at->value[top] != '/' || memcmp(at->value, path, top))
            continue;
        if (top >= owner->size && (!at->dotdot_into || at->dotdot_into == owner))
            at->dotdot_into = owner;
        else
            at->tied = owner->tied = true;
    }
}

void relocation_note_resolved(struct relocation *relocation, const char *path)
{
    struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (!owner || strstr(slot_value(relocation->slots, owner->slot, false), "/.."))
        return;
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        for (const char *end = slash; *end;) {
            end = strchrnul(end + 1, '/');
            struct dotdot_subpath *known;
            HASH_FIND(hh, relocation->dotdot_subpaths, slash + 1, end - slash - 1, known);
            if (known)
                note_dotdot(relocation, owner, path, slash - path);
            /* The path may have left the slot, and come back by the slot's own name. */
            owner->tied |= known && !*end && (size_t)(slash - path) < owner->size;
        }
    }
}

void relocation_note_real_path(struct relocation *relocation, const char *path)
{
    size_t innermost = 0;
    EACH_PREFIX (relocation, at)
        if (at->size > innermost && path_below(path, at->value))
            innermost = at->size;
    EACH_PREFIX (relocation, at)
        at->resolved |= at->size == innermost && path_below(path, at->value);
}

void relocation_note_shown(struct relocation *relocation, const char *path)
{
    struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (owner)
        owner->shown = true;
}

void relocation_note_source(struct relocation *relocation, const char *path, const char *real)
{
    struct slot_prefix *owners[] = {innermost_prefix(relocation, path),
                                    innermost_prefix(relocation, real)};
    for (size_t i = 0; i < COUNT(owners); i++)
        if (owners[i])
            owners[i]->source = true;
    /* A relative source lies in the working folder, even if an argument names that folder too. */
    EACH_PREFIX (relocation, at)
        at->source |= owners[0] && !strcmp(at->value, owners[0]->value);
}

void relocation_tie_all(struct relocation *relocation, enum tie_reach reach)
{
    relocation->reach |= reach;
}

unsigned relocation_reach(const struct relocation *relocation)
{
    return relocation->reach;
}

bool relocation_is_tied(const struct relocation *relocation, const char *path)
{
    const struct slot_prefix *owner = innermost_prefix(relocation, path);
    return !owner || owner->tied;
}

void relocation_force(struct relocation *relocation)
{
    relocation->forced = true;
}

void relocation_tie(struct relocation *relocation, const char *path)
{
    struct slot_prefix *owner = innermost_prefix(relocation, path);
    if (owner)
        owner->tied = true;
}

static void add_tie(struct relocation *relocation, struct row_list *rows,
                    const struct slot_prefix *prefix, struct slot_path to)
{
    struct row row = {.kind = ROW_TIE,
                      .flags = prefix->real ? ROW_REAL : 0,
                      .slot = prefix->slot,
                      .path = "",
                      .value = make_template(relocation, to)};
    ARENA_PUSH(relocation->slots->arena, rows->items, rows->count, row);
}

static bool is_reached(const struct relocation *relocation, const struct slot_prefix *prefix)
{
    if (relocation->reach & TIE_INPUTS && prefix->has_row)
        return true;
    if (relocation->forced)
        return false;
    if (relocation->reach & TIE_SOURCES && prefix->source)
        return true;
    return relocation->reach & TIE_OUTPUTS &&
           (prefix->slot == SLOT_CWD || is_used(relocation, prefix));
}

/* Adds a ROW_RESOLVED if the result can depend on the links that lead to the prefix's slot. */
static void add_resolution(struct relocation *relocation, struct row_list *rows,
                           const struct slot_prefix *prefix)
{
    bool resolved = is_reached(relocation, prefix) || prefix->dotdot_into, shown = resolved;
    EACH_PREFIX (relocation, at) {
        resolved |= at->slot == prefix->slot && at->resolved;
        shown |= at->slot == prefix->slot && (at->shown || at->tied);
    }
    if (prefix->real || !resolved || !shown)
        return;
    struct row row = {.kind = ROW_RESOLVED,
                      .slot = prefix->slot,
                      .path = "",
                      .value = slot_resolution(relocation->slots, prefix->slot),
                      .condition = true};
    ARENA_PUSH(relocation->slots->arena, rows->items, rows->count, row);
}

void relocation_add_ties(struct relocation *relocation, struct row_list *rows)
{
    HASH_CLEAR(hh, relocation->dotdot_subpaths);
    /* "/" is the one working folder that has no prefix. */
    const struct slot_prefix root = {.slot = SLOT_CWD, .source = true};
    if (!strcmp(slot_value(relocation->slots, SLOT_CWD, false), "/") &&
        is_reached(relocation, &root))
        add_tie(relocation, rows, &root, (struct slot_path){.slot = SLOT_NONE, .subpath = "/"});
    EACH_PREFIX (relocation, inner) {
        add_resolution(relocation, rows, inner);
        if (inner->tied || (inner->in_input && inner->has_row) || is_reached(relocation, inner))
            add_tie(relocation, rows, inner,
                    (struct slot_path){.slot = SLOT_NONE, .subpath = inner->value});
        EACH_PREFIX (relocation, outer) {
            const char *subpath = path_below(inner->value, outer->value);
            bool descended = subpath && inner->has_row && outer->slot != inner->slot &&
                             is_used(relocation, outer) &&
                             subpath_is_in_inputs(relocation, subpath);
            if (descended || (subpath && inner->dotdot_into == outer))
                add_tie(relocation, rows, inner,
                        (struct slot_path){
                            .slot = outer->slot, .subpath = subpath, .real = outer->real});
        }
    }
}

/* The length of what a path may hold at `at` without naming another file: a doubled slash, "./", a
 * backslash that joins two lines, or the break in a long string of gcc's assembly. */
static size_t filler_size(const char *at, const char *end)
{
    static const char *const fillers[] = {"\\\n", "\\\r\n", "\"\n\t.ascii\t\"",
                                          "\"\n\t.string\t\""};
    size_t left = end - at;
    if (at[-1] == '/' && *at == '/')
        return 1;
    if (at[-1] == '/' && left >= 2 && !memcmp(at, "./", 2))
        return 2;
    for (size_t i = 0; (*at == '\\' || *at == '"') && i < COUNT(fillers); i++)
        if (left >= strlen(fillers[i]) && !memcmp(at, fillers[i], strlen(fillers[i])))
            return strlen(fillers[i]);
    return 0;
}

/* `at` is a slash. Tools escape unusual bytes in many ways, such as \303, %C3 and <U+00E9>. So the
 * start of an escape at such a byte counts as the whole rest of the prefix. */
static bool starts_with_prefix(const char *at, const char *end, const struct slot_prefix *prefix)
{
    size_t matched = 1;
    for (at++; matched < prefix->size && at < end;) {
        if (*at == prefix->value[matched] &&
            !(matched >= prefix->plain_size && strchr("\\$%", *at))) {
            at++;
            matched++;
            continue;
        }
        size_t filler = filler_size(at, end);
        if (!filler)
            return matched >= prefix->plain_size && *at && strchr("\\$%<?&", *at);
        at += filler;
    }
    return matched == prefix->size && (at == end || !is_name_byte(*at));
}

static void note_dotdot_subpath(struct relocation *relocation, const char *start, const char *end)
{
    struct arena *arena = relocation->slots->arena;
    const char *at = start;
    while (at < end && *at && !strchr("\"'<>\n\r", *at) && at - start < PATH_MAX)
        at++;
    char *subpath = arena_strndup(arena, start, at - start);
    path_tidy(subpath);
    subpath += *subpath == '/';
    struct dotdot_subpath *known;
    HASH_FIND_STR(relocation->dotdot_subpaths, subpath, known);
    if (known)
        return;
    known = arena_alloc(arena, sizeof *known);
    if (!known)
        return;
    HASH_ADD_KEYPTR(hh, relocation->dotdot_subpaths, subpath, strlen(subpath), known);
    arena->failed |= !known->hh.tbl;
}

/* Scans the paths that start within the first `size` bytes. A path may extend to `readable` bytes.
 */
static void scan(struct relocation *relocation, const char *text, size_t size, size_t readable,
                 enum scanned scanned)
{
    assert(size <= readable);
    bool input = scanned != SCANNED_OUTPUT;
    const char *end = size ? text + size : text;
    for (const char *at = text; at < end; at++) {
        at = memchr(at, '/', end - at);
        if (!at)
            break;
        /* Of a run of slashes, as in a comment's rule, only the last can start a path. */
        if (at + 1 < end && at[1] == '/' && at > text && at[-1] == '/')
            continue;
        EACH_PREFIX (relocation, prefix) {
            bool *found = input ? &prefix->in_input : &prefix->tied;
            *found = *found || starts_with_prefix(at, text + readable, prefix);
        }
        if (scanned == SCANNED_INPUT && at - text >= 2 && at[-1] == '.' && at[-2] == '.')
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
    scan(relocation, text, size, size, SCANNED_INPUT);
}

void relocation_scan_output(struct relocation *relocation, const char *text, size_t size)
{
    scan(relocation, text, size, size, SCANNED_OUTPUT);
}

void relocation_scan_search_path(struct relocation *relocation, const char *text, size_t size)
{
    /* Each folder gets a slash after it, so that its last name counts as a folder's. */
    char *list = arena_printf(relocation->slots->arena, "%.*s:", (int)size, text);
    for (char *colon = strchr(list, ':'); colon; colon = strchr(colon, ':'))
        *colon = '/';
    scan(relocation, list, strlen(list), strlen(list), SCANNED_SEARCH_PATH);
}

/* Appends one word of a depfile, with the innermost slot that starts it, if any, as a template. */
static bool template_word(struct relocation *relocation, const char *word, size_t size,
                          struct buf *out)
{
    struct slot_prefix *best = NULL;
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
    if (best) {
        best->has_row = best->shown = true;
        template_slot(out, best->slot, best->real);
    }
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
            scan(relocation, text + start, end - start, size - start, SCANNED_OUTPUT);
    }
}
