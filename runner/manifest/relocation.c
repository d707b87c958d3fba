#include "runner/manifest/relocation.h"

#include "base/text.h"
#include "runner/manifest/relocation_state.h"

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

/* ".." may have led from any slot below the first `top` bytes of `path` to that path, in `in`. */
static void note_climb(struct placer *placer, struct spelling *in, const char *path, size_t top)
{
    EACH_SPELLING (placer, at) {
        if (at->slot == in->slot || !is_used(placer, at) || at->size <= top ||
            at->value[top] != '/' || memcmp(at->value, path, top))
            continue;
        if (top >= in->size && (!at->climbed_to || at->climbed_to == in))
            at->climbed_to = in;
        else
            at->tied = in->tied = true;
    }
}

void placer_note_resolved(struct placer *placer, const char *path)
{
    struct spelling *in = innermost(placer, path);
    if (!in || strstr(slot_value(placer->slots, in->slot, false), "/.."))
        return;
    for (size_t i = 0; i < placer->descents.count; i++) {
        const char *descent = placer->descents.items[i];
        size_t size = strlen(descent);
        for (const char *at = path; (at = strstr(at + 1, descent));)
            if (at[-1] == '/' && (!at[size] || at[size] == '/'))
                note_climb(placer, in, path, at - 1 - path);
    }
}

void placer_tie(struct placer *placer, const char *path)
{
    struct spelling *in = innermost(placer, path);
    if (in)
        in->tied = true;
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
            bool descended = way && inner->reached && outer->slot != inner->slot &&
                             is_used(placer, outer) && way_is_spelled(placer, way);
            if (descended || (way && inner->climbed_to == outer))
                add_tie(placer, rows, inner, (struct place){outer->slot, way, outer->real});
        }
    }
}
