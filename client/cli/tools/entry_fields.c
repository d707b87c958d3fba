#include "client/cli/tools/entry_fields.h"

#include "client/cli/tools/human.h"

#include <stdlib.h>
#include <string.h>

/* In columns. */
enum {
    WIDEST_DIFFERING = 120,
    WIDEST_FIRST = 48
};

struct described_entry {
    const Admin__Summary *summary;
    const Wire__Description *description;
    const char **text;
};

const Wire__Description *entry_description(struct arena *arena, const Admin__Summary *entry)
{
    if (!entry->description.len)
        return NULL;
    return message_unpack(arena, &wire__description__descriptor, entry->description);
}

json_t *entry_fields_json(const Admin__Summary *entry)
{
    struct arena arena = {0};
    const Wire__Description *description = entry_description(&arena, entry);
    json_t *object = json_object();
    for (size_t i = 0; description && i < description->n_fields; i++) {
        const Wire__Field *field = description->fields[i];
        json_t *name = json_escaped(field->name);
        json_object_set_new(object, json_string_value(name), json_lossy(field_text(&arena, field)));
        json_decref(name);
    }
    if (arena.failed)
        json_decrefp(&object);
    arena_free(&arena);
    return object;
}

static int by_program_and_label(const void *a, const void *b)
{
    const Admin__Summary *one = ((const struct described_entry *)a)->summary;
    const Admin__Summary *other = ((const struct described_entry *)b)->summary;
    int order = strcmp(one->program, other->program);
    return order ? order : strcmp(one->label, other->label);
}

static void note_differing(struct arena *arena, struct strings *names, const Wire__Description *one,
                           const Wire__Description *other)
{
    for (size_t i = 0; i < one->n_fields; i++) {
        const Wire__Field *field = one->fields[i];
        if (names->count < MAX_FIELDS &&
            !field_equal(field, description_find(other, field->name)) &&
            !strings_contain(names->items, names->count, field->name))
            strings_add(arena, names, field->name);
    }
}

static char *field_word(struct arena *arena, const Wire__Field *field)
{
    return arena_printf(arena, "%s=%s", field->name, field_text(arena, field));
}

/* A derived field is given only where no other tells the entries apart. */
static const char *differing_fields(struct arena *arena, const Wire__Description *description,
                                    struct strings names)
{
    struct strings words = {0}, derived = {0};
    for (size_t i = 0; i < description->n_fields; i++) {
        const Wire__Field *field = description->fields[i];
        if (strings_contain(names.items, names.count, field->name))
            strings_add(arena, field->style == WIRE__FIELD__STYLE__DERIVED ? &derived : &words,
                        field_word(arena, field));
    }
    if (!words.count)
        words = derived;
    return human_text(arena, strings_join(arena, words.items, words.count, " "), WIDEST_DIFFERING,
                      NULL);
}

static const char *first_fields(struct arena *arena, const Wire__Description *description)
{
    struct strings words = {0};
    size_t width = 0;
    for (size_t i = 0; i < description->n_fields && width < WIDEST_FIRST; i++) {
        if (description->fields[i]->style != WIRE__FIELD__STYLE__TEXT)
            continue;
        char *word = field_word(arena, description->fields[i]);
        width += strlen(word) + 1;
        if (width <= WIDEST_FIRST || !words.count)
            strings_add(arena, &words, word);
    }
    return human_text(arena, strings_join(arena, words.items, words.count, " "), WIDEST_FIRST,
                      NULL);
}

static void summarize_namesakes(struct arena *arena, const struct described_entry *entries,
                                size_t count)
{
    struct strings names = {0};
    for (size_t i = 1; i < count; i++) {
        note_differing(arena, &names, entries[0].description, entries[i].description);
        note_differing(arena, &names, entries[i].description, entries[0].description);
    }
    for (size_t i = 0; i < count; i++)
        *entries[i].text = names.count ? differing_fields(arena, entries[i].description, names)
                                       : first_fields(arena, entries[i].description);
}

const char **entry_fields_summarize(struct arena *arena, Admin__Summary *const *entries,
                                    size_t count)
{
    const char **texts = arena_array(arena, count, sizeof *texts);
    struct described_entry *described = NULL;
    size_t found = 0;
    for (size_t i = 0; texts && i < count; i++) {
        texts[i] = "";
        struct described_entry entry = {.summary = entries[i],
                                        .description = entry_description(arena, entries[i]),
                                        .text = &texts[i]};
        if (entry.description)
            ARENA_PUSH(arena, described, found, entry);
    }
    if (found)
        qsort(described, found, sizeof *described, by_program_and_label);
    for (size_t start = 0, end = 0; start < found; start = end) {
        while (end < found && !by_program_and_label(&described[start], &described[end]))
            end++;
        summarize_namesakes(arena, described + start, end - start);
    }
    return texts;
}
