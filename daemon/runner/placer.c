#include "daemon/runner/placer.h"

#include "proto/base/text.h"

#include <ctype.h>

/* One way to write a slot's value: as given, or with links resolved. */
struct spelling {
    size_t slot, size;
    const char *value;
    bool real;
    bool system;   /* no path is put down to it */
    bool reached;  /* some row was */
    bool in_input; /* a text input spells it out */
    bool tied;
};

/* A folder's name on the way from one slot to another inside it. */
struct step {
    const char *name;
    size_t size;
    bool spelled;
};

struct placer {
    struct slots *slots;
    struct spelling *spellings;
    struct step *steps;
    size_t spelling_count, step_count;
    bool used[SLOT_ARGUMENT];
};

#define EACH_SPELLING(placer, at)                   \
    for (struct spelling *at = (placer)->spellings; \
         at && at < (placer)->spellings + (placer)->spelling_count; at++)

static void add_spellings(struct placer *placer, size_t slot)
{
    const char *given = slot_value(placer->slots, slot, false);
    for (int real = 0; real < 2; real++) {
        const char *value = slot_value(placer->slots, slot, real);
        struct spelling spelling = {slot, strlen(value), value, real, is_system_path(value)};
        if (spelling.size > 1 && !(real && !strcmp(value, given)))
            ARENA_PUSH(placer->slots->arena, placer->spellings, placer->spelling_count, spelling);
    }
}

static struct step *find_step(const struct placer *placer, const char *name, size_t size)
{
    for (size_t i = 0; i < placer->step_count; i++)
        if (placer->steps[i].size == size && !memcmp(placer->steps[i].name, name, size))
            return &placer->steps[i];
    return NULL;
}

/* Whether the inputs spell each name in `way`. The first call makes them look for the names. */
static bool way_is_spelled(struct placer *placer, const char *way)
{
    bool spelled = true;
    for (size_t size; *way; way += size + (way[size] == '/')) {
        size = strcspn(way, "/");
        struct step *step = find_step(placer, way, size);
        spelled &= step && step->spelled;
        if (!step)
            ARENA_PUSH(placer->slots->arena, placer->steps, placer->step_count,
                       ((struct step){way, size}));
    }
    return spelled;
}

struct placer *placer_new(struct slots *slots)
{
    struct placer *placer = arena_alloc(slots->arena, sizeof *placer);
    if (!placer)
        return NULL;
    placer->slots = slots;
    /* Among equal values, the first wins. */
    for (size_t slot = SLOT_ARGUMENT; slot < slots->count; slot++)
        add_spellings(placer, slot);
    add_spellings(placer, SLOT_CWD);
    add_spellings(placer, SLOT_HOME);
    EACH_SPELLING (placer, inner) {
        EACH_SPELLING (placer, outer) {
            const char *way = path_below(inner->value, outer->value);
            if (way)
                way_is_spelled(placer, way);
        }
    }
    return placer;
}

static struct spelling *innermost(const struct placer *placer, const char *path)
{
    struct spelling *best = NULL;
    EACH_SPELLING (placer, at)
        if (!at->system && (!best || at->size > best->size) && path_below(path, at->value))
            best = at;
    return best;
}

struct place placer_find(const struct placer *placer, const char *path)
{
    const struct spelling *in = innermost(placer, path);
    return in ? (struct place){in->slot, path_below(path, in->value), in->real}
              : (struct place){SLOT_NONE, path};
}

struct place placer_reach(struct placer *placer, const char *path)
{
    struct spelling *in = innermost(placer, path);
    if (in)
        in->reached = true;
    return placer_find(placer, path);
}

static char *make_template(struct placer *placer, struct place place)
{
    struct buf text = {0};
    if (place.slot != SLOT_NONE) {
        template_slot(&text, place.slot, place.real);
        buf_puts(&text, *place.rest ? "/" : "");
    }
    template_quote(&text, place.rest, strlen(place.rest));
    char *template = arena_strdup(placer->slots->arena, buf_text(&text));
    placer->slots->arena->failed |= text.failed;
    buf_free(&text);
    return template;
}

char *placer_template(struct placer *placer, const char *path)
{
    return make_template(placer, placer_reach(placer, path));
}

bool placer_leads_to_slot(const struct placer *placer, const char *path)
{
    EACH_SPELLING (placer, at)
        if (!at->system && path_below(at->value, path))
            return true;
    return path_below(slot_value(placer->slots, SLOT_WORK, false), path);
}

void placer_use(struct placer *placer, size_t slot)
{
    placer->used[slot] = true;
}

static bool is_used(const struct placer *placer, const struct spelling *spelling)
{
    return spelling->slot >= SLOT_ARGUMENT || placer->used[spelling->slot];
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

void placer_note_file(struct placer *placer, const char *path)
{
    const struct spelling *in = innermost(placer, path);
    if (in && in->slot != SLOT_HOME)
        return;
    bool system = is_system_path(path);
    size_t nearest = in ? in->size + 1 : 1;
    for (int pass = 0; pass < 2; pass++) {
        EACH_SPELLING (placer, at) {
            size_t common = common_folder(path, at->value);
            if (!is_used(placer, at) || common < nearest || (system && common < at->size))
                continue;
            nearest = common;
            at->tied |= pass;
        }
    }
}

void placer_tie(struct placer *placer, const char *path)
{
    struct spelling *in = innermost(placer, path);
    if (in)
        in->tied = true;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static bool spells(const char *at, const char *end, const char *value, size_t size)
{
    size_t left = end - at;
    return left >= size && at[1] == value[1] && !memcmp(at, value, size) &&
           (left == size || !is_name_byte(at[size]));
}

/* Looks at the paths that start within `size` bytes. They may go on to `reach`. */
static void scan(struct placer *placer, const char *text, size_t size, size_t reach, bool input)
{
    const char *end = size ? text + size : text;
    for (const char *at = text; at < end && (at = memchr(at, '/', end - at)); at++) {
        EACH_SPELLING (placer, spelling)
            if (spells(at, text + reach, spelling->value, spelling->size))
                *(input ? &spelling->in_input : &spelling->tied) = true;
        for (size_t i = 0; input && i < placer->step_count; i++) {
            struct step *step = &placer->steps[i];
            step->spelled |= (size_t)(at - text) >= step->size &&
                             at[-1] == step->name[step->size - 1] &&
                             !memcmp(at - step->size, step->name, step->size);
        }
    }
}

void placer_scan_input(struct placer *placer, const char *text, size_t size)
{
    scan(placer, text, size, size, true);
}

void placer_scan_output(struct placer *placer, const char *text, size_t size)
{
    scan(placer, text, size, size, false);
}

/* Appends one word of a depfile, with the innermost slot that starts it, if any, as a template. */
static bool template_word(struct placer *placer, const char *word, size_t size, struct buf *out)
{
    const struct spelling *best = NULL;
    size_t taken = 0;
    struct buf quoted = {0};
    EACH_SPELLING (placer, at) {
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

void placer_template_depfile(struct placer *placer, const char *text, size_t size, struct buf *out)
{
    for (size_t start = 0, end = 0; start < size; start = end) {
        while (end < size && !isspace((unsigned char)text[end]))
            end += text[end] == '\\' && end + 1 < size && text[end + 1] != '\n' ? 2 : 1;
        end += end < size;
        if (!template_word(placer, text + start, end - start, out))
            scan(placer, text + start, end - start, size - start, false);
    }
}

static void add_tie(struct placer *placer, struct rows *rows, const struct spelling *spelling,
                    struct place to)
{
    struct row row = {ROW_TIE, spelling->real ? ROW_REAL : 0, spelling->slot, "",
                      make_template(placer, to)};
    ARENA_PUSH(placer->slots->arena, rows->items, rows->count, row);
}

void placer_add_ties(struct placer *placer, struct rows *rows)
{
    EACH_SPELLING (placer, inner) {
        if (inner->tied || (inner->in_input && inner->reached))
            add_tie(placer, rows, inner, (struct place){SLOT_NONE, inner->value});
        EACH_SPELLING (placer, outer) {
            const char *way = path_below(inner->value, outer->value);
            if (way && inner->reached && outer->slot != inner->slot && is_used(placer, outer) &&
                way_is_spelled(placer, way))
                add_tie(placer, rows, inner, (struct place){outer->slot, way, outer->real});
        }
    }
}
