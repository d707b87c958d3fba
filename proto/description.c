#include "proto/description.h"

#include "base/digest.h"
#include "base/text.h"

#include <endian.h>

static size_t position_of(const Wire__Description *description, const char *name)
{
    size_t at = 0;
    while (at < description->n_fields && strcmp(description->fields[at]->name, name))
        at++;
    return at;
}

/* Never 0, which stands for a value that is whole. */
static uint64_t fingerprint_text(const char *text)
{
    struct digest digest = digest_of(text, strlen(text));
    uint64_t number;
    memcpy(&number, &digest, sizeof number);
    return le64toh(number) | 1;
}

/* The bytes that a value may have at position `at`. Once the others have used up the room, it is
 * cut to nothing, and only its fingerprint tells of a change. */
static size_t room_for_value(const Wire__Description *description, size_t at)
{
    size_t used = 0;
    for (size_t i = 0; i < description->n_fields; i++)
        used += i == at ? 0 : strlen(description->fields[i]->value);
    size_t left = MAX_DESCRIPTION_VALUE_BYTES - used;
    return left < MAX_FIELD_VALUE_BYTES ? left : MAX_FIELD_VALUE_BYTES;
}

static void put_field(struct arena *arena, Wire__Description *description, const Wire__Field *given)
{
    char *name = arena_strndup(arena, given->name, text_fit(given->name, MAX_FIELD_NAME_BYTES));
    size_t at = position_of(description, name);
    if (!*name || at == MAX_FIELDS)
        return;
    Wire__Field *field = arena_raw(arena, sizeof *field);
    if (!field)
        return;
    bool is_text = given->style == WIRE__FIELD__STYLE__TEXT;
    size_t kept = is_text ? text_fit(given->value, room_for_value(description, at)) : 0;
    wire__field__init(field);
    field->name = name;
    field->value = arena_strndup(arena, given->value, kept);
    field->style = given->style;
    field->fingerprint = given->fingerprint;
    if (!field->fingerprint && (given->value[kept] || !is_text))
        field->fingerprint = fingerprint_text(given->value);
    if (at < description->n_fields)
        description->fields[at] = field;
    else
        ARENA_PUSH(arena, description->fields, description->n_fields, field);
}

void description_add(struct arena *arena, Wire__Description *description, Wire__Field__Style style,
                     const char *name, const char *value)
{
    put_field(arena, description,
              &(Wire__Field){.name = (char *)name, .value = (char *)value, .style = style});
}

Wire__Description *description_copy(struct arena *arena, const Wire__Description *original)
{
    if (!original || !original->n_fields)
        return NULL;
    Wire__Description *copy = arena_raw(arena, sizeof *copy);
    if (!copy)
        return NULL;
    wire__description__init(copy);
    for (size_t i = 0; i < original->n_fields && i < MAX_FIELDS; i++)
        put_field(arena, copy, original->fields[i]);
    return copy->n_fields ? copy : NULL;
}

const Wire__Field *description_find(const Wire__Description *description, const char *name)
{
    if (!description)
        return NULL;
    size_t at = position_of(description, name);
    return at < description->n_fields ? description->fields[at] : NULL;
}

/* The fingerprint of the whole value, so that it does not matter where a value was cut. */
static uint64_t fingerprint_field(const Wire__Field *field)
{
    return field->fingerprint ? field->fingerprint : fingerprint_text(field->value);
}

bool field_equal(const Wire__Field *a, const Wire__Field *b)
{
    if (!a || !b)
        return a == b;
    if (a->fingerprint || b->fingerprint)
        return fingerprint_field(a) == fingerprint_field(b);
    return !strcmp(a->value, b->value);
}

const char *field_text(struct arena *arena, const Wire__Field *field)
{
    if (field->style != WIRE__FIELD__STYLE__TEXT)
        return arena_printf(arena, "%08x", (unsigned)(field->fingerprint >> 32));
    return field->fingerprint ? arena_printf(arena, "%s...", field->value) : field->value;
}
