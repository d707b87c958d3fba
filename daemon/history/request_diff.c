#include "daemon/history/request_diff.h"

#include "base/text.h"
#include "proto/description.h"
#include "proto/facts.h"

#include <assert.h>

enum {
    MOST_DESCRIBED = 4,
    LONGEST_LINE = 100, /* bytes, which only the first phrase may pass */
    LONGEST_VALUE = 56,
    LEAD_IN = 20 /* of a long value, before the first byte that differs */
};

/* Distances. When the source of an autotuned kernel has changed, the entry with the same settings
 * and the old source tells more than one with the new source and other settings. */
enum {
    CHANGED_DIGEST = 2,
    CHANGED_TEXT = 3,
    UNDESCRIBED = MAX_FIELDS * 2 * CHANGED_TEXT
};

/* A field of the descriptions that differs. One of the two may be NULL. */
struct field_change {
    const Wire__Field *before, *after;
};

struct field_changes {
    struct field_change *items;
    size_t count;
};

/* The phrases that fit on the line, and the number of all. */
struct line {
    struct strings phrases;
    size_t size, count;
};

/* A long value is cut down to where it starts to differ from `other`. */
static char *excerpt(struct arena *arena, const char *value, const char *other)
{
    size_t start = 0, size = strlen(value);
    while (size > LONGEST_VALUE && value[start] && value[start] == other[start])
        start++;
    start = start > LEAD_IN ? start - LEAD_IN : 0;
    size_t end = size - start > LONGEST_VALUE ? start + LONGEST_VALUE : size;
    start = text_fit(value, start);
    end = start + text_fit(value + start, end - start);
    if (!size)
        return arena_strdup(arena, "''");
    return arena_printf(arena, "%s%.*s%s", start ? "..." : "", (int)(end - start), value + start,
                        end < size ? "..." : "");
}

static const struct fact_words {
    const char *name, *subject;
    const char *added, *removed; /* NULL where "was added" and "was removed" will do */
} fact_words[] = {{.name = FACT_ARCH, .subject = "the architecture"},
                  {.name = FACT_CPU, .subject = "the processor"},
                  {.name = FACT_GPU, .subject = "the GPU"},
                  {.name = FACT_CWD,
                   .subject = "the working folder",
                   .added = "the working folder now counts",
                   .removed = "the working folder no longer counts"},
                  {.name = FACT_UMASK, .subject = "the umask"},
                  {.name = FACT_TERMINAL,
                   .subject = "its output to a terminal",
                   .added = "it now writes to a terminal",
                   .removed = "it no longer writes to a terminal"},
                  {.name = FACT_LAYOUT, .subject = "the nesting of its folders"},
                  {.name = FACT_DEPFILE, .subject = "the depfile"},
                  {.name = FACT_DETACHED,
                   .subject = "",
                   .added = "it no longer runs in the caller's folder",
                   .removed = "it now runs in the caller's folder"},
                  {.name = FACT_PRIVATE,
                   .subject = "",
                   .added = "it is now private",
                   .removed = "it is no longer private"},
                  {.name = FACT_RELOCATE,
                   .subject = "",
                   .added = "KERNCACHE_RELOCATE=force was set",
                   .removed = "KERNCACHE_RELOCATE=force was unset"},
                  {0}};

static const struct fact_words *words_for(const struct request_field *field)
{
    const struct fact_words *words = fact_words;
    while (words->name && (field->kind != FIELD_FACT || strcmp(words->name, field->name)))
        words++;
    return words;
}

static const char *subject_of(struct arena *arena, const struct request_field *field)
{
    if (field->kind == FIELD_PROGRAM)
        return "the compiler";
    if (field->kind == FIELD_ARGUMENT)
        return *field->name ? "flag" : "argument";
    if (words_for(field)->name)
        return words_for(field)->subject;
    return arena_printf(arena, "%s%s", field->kind == FIELD_VARIABLE ? "variable " : "",
                        excerpt(arena, field->name, ""));
}

static const char *describe_change(struct arena *arena, const struct request_field *before,
                                   const struct request_field *after)
{
    const char *subject = subject_of(arena, after);
    if (after->kind == FIELD_SOURCE)
        return arena_printf(arena, "%s changed", subject);
    if (after->kind == FIELD_FACT && !strcmp(after->name, FACT_KEY))
        return "the key that its framework computed changed";
    if (after->kind == FIELD_FACT && !strcmp(after->name, FACT_ENVIRONMENT))
        return "a variable changed, and all count for a program that is no known compiler";
    char *from = excerpt(arena, before->shown, after->shown);
    char *to = excerpt(arena, after->shown, before->shown);
    return after->kind == FIELD_ARGUMENT
               ? arena_printf(arena, "%s %s changed to %s", subject, from, to)
               : arena_printf(arena, "%s changed from %s to %s", subject, from, to);
}

static const char *describe_added_or_removed(struct arena *arena, const struct request_field *field,
                                             bool added)
{
    const struct fact_words *words = words_for(field);
    if (words->added)
        return added ? words->added : words->removed;
    const char *subject = subject_of(arena, field), *value = excerpt(arena, field->shown, "");
    if (field->kind == FIELD_VARIABLE)
        return arena_printf(arena, added ? "%s was set to %s" : "%s was unset, from %s", subject,
                            value);
    bool bare = field->kind == FIELD_SOURCE || !*field->shown;
    return arena_printf(arena, "%s%s%s was %s", subject, bare ? "" : " ", bare ? "" : value,
                        added ? "added" : "removed");
}

/* Takes the lesser head of two sorted lists into `pair`, or both heads if they are equal. */
static bool next_pair(struct request_fields lists[2], bool values,
                      const struct request_field *pair[2])
{
    int order;
    if (!lists[0].count)
        order = 1;
    else if (!lists[1].count)
        order = -1;
    else
        order = request_fields_compare(lists[0].items, lists[1].items, values);
    for (int side = 0; side < 2; side++) {
        pair[side] = NULL;
        if (lists[side].count && (side ? order >= 0 : order <= 0)) {
            pair[side] = lists[side].items++;
            lists[side].count--;
        }
    }
    return pair[0] || pair[1];
}

static void add_phrase(struct arena *arena, struct line *line, const char *phrase)
{
    struct buf escaped = {0};
    text_escape(&escaped, phrase);
    line->size += escaped.size + (line->count ? strlen("; ") : 0);
    line->count++;
    if (line->count == 1 || (line->count <= MOST_DESCRIBED && line->size <= LONGEST_LINE))
        strings_add(arena, &line->phrases, buf_text(&escaped));
    arena->failed |= escaped.failed;
    buf_free(&escaped);
}

static const Wire__Field *either_field(struct field_change change)
{
    return change.after ? change.after : change.before;
}

/* In the order of `after`. A derived field counts only if no other differs. */
static struct field_changes find_changes(struct arena *arena, const Wire__Description *before,
                                         const Wire__Description *after)
{
    struct field_changes given = {0}, derived = {0};
    for (size_t i = 0; i < after->n_fields + before->n_fields; i++) {
        bool in_after = i < after->n_fields;
        const Wire__Field *field =
            in_after ? after->fields[i] : before->fields[i - after->n_fields];
        struct field_change change = {.before = description_find(before, field->name),
                                      .after = description_find(after, field->name)};
        if (field_equal(change.before, change.after) || (!in_after && change.after))
            continue;
        struct field_changes *list =
            field->style == WIRE__FIELD__STYLE__DERIVED ? &derived : &given;
        ARENA_PUSH(arena, list->items, list->count, change);
    }
    return given.count ? given : derived;
}

/* Whether the values that were kept show how they differ. */
static bool shows_in_values(struct field_change change)
{
    const Wire__Field *before = change.before, *after = change.after;
    if (!before || !after)
        return either_field(change)->style == WIRE__FIELD__STYLE__TEXT;
    if (before->fingerprint && starts_with(after->value, before->value))
        return false;
    return !after->fingerprint || !starts_with(before->value, after->value);
}

static const char *describe_field_change(struct arena *arena, struct field_change change)
{
    const char *name = either_field(change)->name;
    if (!shows_in_values(change))
        return arena_printf(arena, "the %s changed", name);
    const char *before = change.before ? field_text(arena, change.before) : "unset";
    const char *after = change.after ? field_text(arena, change.after) : "unset";
    return arena_printf(arena, "%s %s, not %s", name, excerpt(arena, after, before),
                        excerpt(arena, before, after));
}

/* Whether a flag, such as -arch=sm_90, has the field's value. Both may be absent. */
static bool flag_has_value(const struct request_field *flag, const Wire__Field *field)
{
    if (!flag || !field)
        return !flag && !field;
    size_t size = strlen(flag->value), value_size = strlen(field->value);
    return value_size && size > value_size && ends_with(flag->value, field->value) &&
           strchr("= ", flag->value[size - value_size - 1]);
}

static bool tells_of(struct field_change change, const struct request_field *const pair[2])
{
    const struct request_field *part = pair[1] ? pair[1] : pair[0];
    const char *name = either_field(change)->name;
    if (part->kind == FIELD_ARGUMENT)
        return flag_has_value(pair[0], change.before) && flag_has_value(pair[1], change.after);
    if (part->kind == FIELD_SOURCE)
        return !strcmp(name, part->name) || !strcmp(name, "source");
    return part->kind == FIELD_FACT && !strcmp(part->name, FACT_KEY);
}

/* Whether the descriptions have told of this difference between the requests already. */
static bool is_told(struct field_changes changes, const struct request_field *const pair[2])
{
    for (size_t i = 0; i < changes.count; i++)
        if (tells_of(changes.items[i], pair))
            return true;
    return false;
}

static void add_request_phrases(struct arena *arena, struct line *line,
                                struct request_fields before, struct request_fields after,
                                struct field_changes told)
{
    struct request_fields both[2] = {before, after}, only[2] = {{0}};
    const struct request_field *pair[2];
    while (next_pair(both, true, pair))
        for (int side = 0; side < 2; side++)
            if (pair[side] && !pair[!side])
                ARENA_PUSH(arena, only[side].items, only[side].count, *pair[side]);
    while (next_pair(only, false, pair)) {
        assert(pair[0] || pair[1]);
        if (is_told(told, pair))
            continue;
        if (!pair[0])
            add_phrase(arena, line, describe_added_or_removed(arena, pair[1], true));
        else if (!pair[1])
            add_phrase(arena, line, describe_added_or_removed(arena, pair[0], false));
        else
            add_phrase(arena, line, describe_change(arena, pair[0], pair[1]));
    }
}

char *request_diff_describe(struct arena *arena, struct request_fields before,
                            struct request_fields after, size_t *distance)
{
    struct line line = {0};
    struct field_changes changes = {0};
    if (before.description && after.description)
        changes = find_changes(arena, before.description, after.description);
    *distance = after.description && !before.description ? UNDESCRIBED : 0;
    for (size_t i = 0; i < changes.count; i++) {
        bool is_text = either_field(changes.items[i])->style == WIRE__FIELD__STYLE__TEXT;
        *distance += is_text ? CHANGED_TEXT : CHANGED_DIGEST;
        add_phrase(arena, &line, describe_field_change(arena, changes.items[i]));
    }
    add_request_phrases(arena, &line, before, after, changes);
    *distance += (line.count - changes.count) * (after.description ? CHANGED_TEXT : 1);
    if (!line.count)
        return "its arguments, or the folders that they name, are in another order";
    size_t left_out = line.count - line.phrases.count;
    if (left_out)
        strings_add(arena, &line.phrases, arena_printf(arena, "and %zu more", left_out));
    return strings_join(arena, line.phrases.items, line.phrases.count, "; ");
}
