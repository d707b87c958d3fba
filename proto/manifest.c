#include "proto/manifest.h"

#include <stdlib.h>

enum {
    ROWS_PER_PART = 32 /* on average */
};

static bool has_digest(enum row_kind kind)
{
    return kind == ROW_FILE || kind == ROW_LISTING;
}

static bool has_value(enum row_kind kind)
{
    return kind <= ROW_SEARCH || kind == ROW_LINK || kind == ROW_RESOLVED || kind == ROW_TWIN ||
           kind == ROW_IDENTITY || kind == ROW_ACCESS || kind == ROW_TYPES;
}

#define ORDER(a, b) ((a) < (b) ? -1 : (a) > (b))

/* The rows most likely to differ come first, so that a check fails early: ties, then slots. */
static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = ORDER(a->condition, b->condition);
    if (!order)
        order = ORDER(a->kind > ROW_SEARCH, b->kind > ROW_SEARCH);
    if (!order)
        order = ORDER(a->slot - 1, b->slot - 1); /* SLOT_NONE wraps around to come last */
    if (!order)
        order = strcmp(a->path, b->path);
    if (!order)
        order = ORDER(a->kind << 8 | a->flags, b->kind << 8 | b->flags);
    return order || !has_value(a->kind) ? order : strcmp(a->value, b->value);
}

static void put_number(struct buf *out, size_t number)
{
    do {
        uint8_t byte = (number & 0x7f) | (number > 0x7f ? 0x80 : 0);
        buf_add(out, &byte, 1);
    } while (number >>= 7);
}

static void put_text(struct buf *out, const char *text)
{
    put_number(out, strlen(text));
    buf_puts(out, text);
}

static void put_row(struct buf *out, const struct row *row, const char *previous)
{
    size_t shared = 0;
    while (previous[shared] && previous[shared] == row->path[shared])
        shared++;
    buf_add(out, (uint8_t[]){row->kind, row->flags}, 2);
    put_number(out, row->slot);
    put_number(out, shared);
    put_text(out, row->path + shared);
    if (has_digest(row->kind))
        buf_add(out, row->digest, DIGEST_SIZE);
    if (has_value(row->kind))
        put_text(out, row->value);
}

static bool ends_part(const struct row *row, const struct row *next)
{
    return row->slot != next->slot || next->condition ||
           fingerprint_of(row->path, strlen(row->path)).bytes[0] % ROWS_PER_PART == 0;
}

static size_t sort_distinct(struct row *rows, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++)
        if (!kept || compare_rows(&rows[kept - 1], &rows[i]))
            rows[kept++] = rows[i];
    return kept;
}

void manifest_encode(struct arena *arena, struct row *rows, size_t count, Wire__Product *product)
{
    count = sort_distinct(rows, count);
    product->n_manifest = 0;
    struct buf part = {0};
    for (size_t i = 0; i < count; i++) {
        put_row(&part, &rows[i], part.size ? rows[i - 1].path : "");
        if (!rows[i].condition && (i + 1 == count || ends_part(&rows[i], &rows[i + 1]))) {
            ARENA_PUSH(arena, product->manifest, product->n_manifest,
                       bytes_of(arena_copy(arena, part.data, part.size), part.size));
            part.size = 0;
        }
    }
    product->conditions = bytes_of(arena_copy(arena, buf_text(&part), part.size), part.size);
    product->rules = RECORDING_RULES;
    arena->failed |= part.failed;
    buf_free(&part);
}

char *file_time_text(struct arena *arena, const struct file_info *info, bool with_time)
{
    if (!with_time)
        return arena_printf(arena, "%ju", (uintmax_t)info->size);
    return arena_printf(arena, "%ju@%jd", (uintmax_t)info->size, (intmax_t)info->mtime_s);
}

void manifest_open(struct manifest_reader *reader, const Wire__Product *product)
{
    reader->part = product->manifest;
    reader->parts_end =
        product->n_manifest ? product->manifest + product->n_manifest : reader->part;
    reader->conditions = &product->conditions;
    reader->at = reader->end = NULL;
    reader->malformed = false;
}

static bool get_number(struct manifest_reader *reader, size_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 28 && reader->at < reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        *number |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Reads a text into `out` from `*size` on, and moves `*size` to its end. */
static bool get_text(struct manifest_reader *reader, char *out, size_t *size)
{
    size_t length;
    if (!get_number(reader, &length))
        return false;
    if (length > (size_t)(reader->end - reader->at) || *size + length >= PATH_MAX ||
        memchr(reader->at, 0, length))
        return false;
    memcpy(out + *size, reader->at, length);
    reader->at += length;
    *size += length;
    out[*size] = '\0';
    return true;
}

static bool get_row(struct manifest_reader *reader, struct row *row)
{
    if (reader->end - reader->at < 2 || reader->at[0] >= ROW_KINDS || reader->at[1] & ~ROW_FLAGS)
        return false;
    *row = (struct row){.kind = reader->at[0],
                        .flags = reader->at[1],
                        .path = reader->path,
                        .value = "",
                        .condition = !reader->conditions};
    if (row->condition && row->kind == ROW_FILE)
        return false;
    reader->at += 2;
    size_t shared, value_size = 0;
    if (!get_number(reader, &row->slot))
        return false;
    if (!get_number(reader, &shared) || shared > reader->path_size)
        return false;
    if (!get_text(reader, reader->path, &shared))
        return false;
    reader->path_size = shared;
    if (has_digest(row->kind)) {
        if (reader->end - reader->at < DIGEST_SIZE)
            return false;
        row->digest = reader->at;
        reader->at += DIGEST_SIZE;
    }
    if (!has_value(row->kind))
        return true;
    row->value = reader->value;
    return get_text(reader, reader->value, &value_size);
}

bool manifest_next(struct manifest_reader *reader, struct row *row)
{
    for (; reader->at == reader->end; reader->part++) {
        if (reader->part == reader->parts_end) {
            if (!reader->conditions)
                return false;
            reader->part = reader->conditions;
            reader->parts_end = reader->part + 1;
            reader->conditions = NULL;
        }
        reader->at = reader->part->data;
        reader->end = reader->part->len ? reader->at + reader->part->len : reader->at;
        reader->path_size = 0;
    }
    reader->malformed = !get_row(reader, row);
    return !reader->malformed;
}

struct digest manifest_digest(const Wire__Product *product)
{
    hasher_t hasher;
    hasher_start(&hasher);
    for (size_t i = 0; i < product->n_manifest; i++)
        hasher_field(&hasher, product->manifest[i].data, product->manifest[i].len);
    if (product->conditions.len)
        hasher_field(&hasher, product->conditions.data, product->conditions.len);
    return hasher_finish(&hasher);
}
