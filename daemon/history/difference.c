/* How the traits of two requests differ, in words. */
#include "base/text.h"
#include "daemon/history/request_diff.h"
#include "proto/facts.h"

enum {
    MOST_TOLD = 4,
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
    return arena_printf(arena, "%s%.*s%s", start ? "..." : "", (int)(end - start), value + start,
                        !size        ? "''"
                        : end < size ? "..."
                                     : "");
}

static const struct fact_words {
    const char *name, *subject;
    const char *added, *removed; /* NULL where "was added" and "was removed" will do */
} fact_words[] = {
    {FACT_ARCH, "the architecture"},
    {FACT_CPU, "the processor"},
    {FACT_GPU, "the GPU"},
    {FACT_CWD, "the working folder", "the working folder now counts",
     "the working folder no longer counts"},
    {FACT_UMASK, "the umask"},
    {FACT_TERMINAL, "its output to a terminal", "it now writes to a terminal",
     "it no longer writes to a terminal"},
    {FACT_LAYOUT, "the nesting of its folders"},
    {FACT_DEPFILE, "the depfile"},
    {FACT_DETACHED, "", "it no longer runs in the caller's folder",
     "it now runs in the caller's folder"},
    {FACT_PRIVATE, "", "it is now private", "it is no longer private"},
    {FACT_RELOCATE, "", "KERNCACHE_RELOCATE=force was set", "KERNCACHE_RELOCATE=force was unset"},
    {0}};

static const struct fact_words *words_for(const struct trait *trait)
{
    const struct fact_words *words = fact_words;
    while (words->name && (trait->kind != TRAIT_FACT || strcmp(words->name, trait->name)))
        words++;
    return words;
}

static const char *subject_of(struct arena *arena, const struct trait *trait)
{
    if (trait->kind == TRAIT_PROGRAM)
        return "the compiler";
    if (trait->kind == TRAIT_ARGUMENT)
        return *trait->name ? "flag" : "argument";
    if (words_for(trait)->name)
        return words_for(trait)->subject;
    return arena_printf(arena, "%s%s", trait->kind == TRAIT_VARIABLE ? "variable " : "",
                        excerpt(arena, trait->name, ""));
}

static const char *tell_change(struct arena *arena, const struct trait *then,
                               const struct trait *now)
{
    const char *subject = subject_of(arena, now);
    if (now->kind == TRAIT_SOURCE)
        return arena_printf(arena, "%s changed", subject);
    if (now->kind == TRAIT_FACT && !strcmp(now->name, FACT_KEY))
        return "the key that its framework computed changed";
    if (now->kind == TRAIT_FACT && !strcmp(now->name, FACT_ENVIRONMENT))
        return "a variable changed, and all count for a program that is no known compiler";
    char *from = excerpt(arena, then->shown, now->shown);
    char *to = excerpt(arena, now->shown, then->shown);
    return now->kind == TRAIT_ARGUMENT
               ? arena_printf(arena, "%s %s changed to %s", subject, from, to)
               : arena_printf(arena, "%s changed from %s to %s", subject, from, to);
}

static const char *tell_single(struct arena *arena, const struct trait *trait, bool added)
{
    const struct fact_words *words = words_for(trait);
    if (words->added)
        return added ? words->added : words->removed;
    const char *subject = subject_of(arena, trait), *value = excerpt(arena, trait->shown, "");
    if (trait->kind == TRAIT_VARIABLE)
        return arena_printf(arena, added ? "%s was set to %s" : "%s was unset, from %s", subject,
                            value);
    bool bare = trait->kind == TRAIT_SOURCE || !*trait->shown;
    return arena_printf(arena, "%s%s%s was %s", subject, bare ? "" : " ", bare ? "" : value,
                        added ? "added" : "removed");
}

/* Takes the lesser head of two sorted lists into `pair`, or both heads if they are equal. */
static bool next_pair(struct traits lists[2], bool values, const struct trait *pair[2])
{
    int order = !lists[0].count   ? 1
                : !lists[1].count ? -1
                                  : trait_compare(lists[0].items, lists[1].items, values);
    for (int side = 0; side < 2; side++) {
        pair[side] = NULL;
        if (lists[side].count && (side ? order >= 0 : order <= 0)) {
            pair[side] = lists[side].items++;
            lists[side].count--;
        }
    }
    return pair[0] || pair[1];
}

char *traits_difference(struct arena *arena, struct traits then, struct traits now, size_t *count)
{
    struct traits both[2] = {then, now}, only[2] = {{0}};
    const struct trait *pair[2];
    while (next_pair(both, true, pair))
        for (int side = 0; side < 2; side++)
            if (pair[side] && !pair[!side])
                ARENA_PUSH(arena, only[side].items, only[side].count, *pair[side]);

    struct strings told = {0};
    for (*count = 0; next_pair(only, false, pair); ++*count) {
        if (*count >= MOST_TOLD)
            continue;
        strings_add(arena, &told,
                    pair[0] && pair[1] ? tell_change(arena, pair[0], pair[1])
                                       : tell_single(arena, pair[!pair[0]], !pair[0]));
    }
    if (*count > MOST_TOLD)
        strings_add(arena, &told, arena_printf(arena, "and %zu more", *count - MOST_TOLD));
    return *count ? strings_join(arena, told.items, told.count, "; ")
                  : "its arguments, or the folders that they name, are in another order";
}
