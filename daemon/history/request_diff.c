#include "daemon/history/request_diff.h"

#include "base/text.h"
#include "proto/facts.h"
#include <assert.h>

enum {
    MOST_DESCRIBED = 4,
    LONGEST_VALUE = 96,
    LEAD_IN = 24 /* of a long value, before the first byte that differs */
};

static bool within_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* A long value is cut down to where it starts to differ from `other`. */
static char *excerpt(struct arena *arena, const char *value, const char *other)
{
    size_t start = 0, size = strlen(value);
    while (size > LONGEST_VALUE && value[start] && value[start] == other[start])
        start++;
    start = start > LEAD_IN ? start - LEAD_IN : 0;
    size_t end = size - start > LONGEST_VALUE ? start + LONGEST_VALUE : size;
    while (start && within_character(value[start]))
        start--;
    while (end > start && within_character(value[end]))
        end--;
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

char *request_diff_describe(struct arena *arena, struct request_fields before,
                            struct request_fields after, size_t *count)
{
    struct request_fields both[2] = {before, after}, only[2] = {{0}};
    const struct request_field *pair[2];
    while (next_pair(both, true, pair))
        for (int side = 0; side < 2; side++)
            if (pair[side] && !pair[!side])
                ARENA_PUSH(arena, only[side].items, only[side].count, *pair[side]);

    struct strings phrases = {0};
    for (*count = 0; next_pair(only, false, pair); ++*count) {
        if (*count >= MOST_DESCRIBED)
            continue;
        assert(pair[0] || pair[1]);
        if (pair[0] && pair[1])
            strings_add(arena, &phrases, describe_change(arena, pair[0], pair[1]));
        else if (pair[1])
            strings_add(arena, &phrases, describe_added_or_removed(arena, pair[1], true));
        else
            strings_add(arena, &phrases, describe_added_or_removed(arena, pair[0], false));
    }
    if (*count > MOST_DESCRIBED)
        strings_add(arena, &phrases, arena_printf(arena, "and %zu more", *count - MOST_DESCRIBED));
    return *count ? strings_join(arena, phrases.items, phrases.count, "; ")
                  : "its arguments, or the folders that they name, are in another order";
}
