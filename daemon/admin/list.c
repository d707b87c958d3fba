/* The method "list". */
#include "daemon/admin/call.h"
#include "daemon/store/query.h"
#include "proto/description.h"

enum {
    ROWS_PER_TASK = 256,
    ROWS_PER_PAGE = 2048,
    DESCRIPTION_BYTES_PER_PAGE = 1024 * 1024
};

/* A page ends on an entry that the caller may see, so that the cursor for the next page reveals no
 * other user's key. */
struct list_state {
    Admin__Entries page;
    struct key_cursor cursor; /* the last row read */
    struct digest last_key;
    size_t rows_in_task, description_bytes;
    struct db *db; /* within read_rows() */
};

static bool is_page_full(const struct list_state *listing)
{
    return listing->page.n_entries == ROWS_PER_PAGE ||
           listing->description_bytes >= DESCRIPTION_BYTES_PER_PAGE;
}

/* Packed, in the call's arena. Only the library describes requests, so no command has one. */
static bytes_t read_description(struct admin_call *call, const struct entry_row *row)
{
    const Admin__Listing *asked = call->body;
    struct list_state *listing = call->state;
    bytes_t packed = {0};
    if (!asked->descriptions || row->kind == WIRE__KIND__KIND_COMMAND)
        return packed;
    struct arena arena = {0};
    const Wire__Entry *entry =
        message_unpack(&arena, &wire__entry__descriptor, query_body(listing->db, row->id));
    Wire__Description *description = entry ? description_copy(&arena, entry->description) : NULL;
    if (description)
        packed = message_pack(&call->arena, &description->base);
    arena_free(&arena);
    listing->description_bytes += packed.len;
    return packed;
}

static void add_to_page(struct admin_call *call, Admin__Entries *page, const struct entry_row *row)
{
    struct arena *arena = &call->arena;
    Admin__Summary *entry = call_message(call, &admin__summary__descriptor);
    if (!entry)
        return;
    entry->id = row->id;
    entry->key = bytes_of(arena_copy(arena, row->key.data, DIGEST_SIZE), DIGEST_SIZE);
    entry->scope = arena_strdup(arena, row->scope);
    entry->kind = row->kind;
    entry->label = arena_strdup(arena, row->label);
    entry->program = arena_strndup(arena, row->program, MAX_NAME_BYTES);
    entry->size = row->size;
    entry->cost_ms = row->cost_ms;
    entry->peak_memory = row->peak_memory;
    entry->created_ms = row->created_ms;
    entry->used_ms = row->used_ms;
    entry->hits = row->hits;
    entry->pinned = row->pinned;
    entry->changeable = access_may_change(&call->peer, entry->scope);
    entry->description = read_description(call, row);
    ARENA_PUSH(arena, page->entries, page->n_entries, entry);
}

static bool read_row(void *data, const struct entry_row *row)
{
    struct admin_call *call = data;
    struct list_state *listing = call->state;
    listing->cursor.id = (int64_t)row->id;
    memcpy(&listing->cursor.key, row->key.data, DIGEST_SIZE);
    if (access_may_see(&call->peer, row->scope))
        add_to_page(call, &listing->page, row);
    listing->rows_in_task++;
    listing->page.more = listing->rows_in_task == ROWS_PER_TASK || is_page_full(listing);
    return !listing->page.more;
}

static ProtobufCMessage *read_rows(struct admin_call *call, struct db *db)
{
    struct list_state *listing = call->state;
    listing->db = db;
    listing->rows_in_task = 0;
    listing->page.more = false;
    query_by_key(db, listing->cursor, &listing->last_key, read_row, call);
    return &listing->page.base;
}

static void after_rows(struct admin_call *call, ProtobufCMessage *reply)
{
    const Admin__Entries *page = (Admin__Entries *)reply;
    if (page->more && !is_page_full(call->state) && !call_is_orphan(call))
        call_query(call, read_rows, after_rows);
    else
        call_reply(call, reply, NULL);
}

/* The key that starts with `prefix` and goes on with the digit `fill`. */
static bool complete_key(const char *prefix, char fill, struct digest *key)
{
    char digits[2 * DIGEST_SIZE];
    size_t size = strlen(prefix);
    if (size > sizeof digits)
        return false;
    memset(mempcpy(digits, prefix, size), fill, sizeof digits - size);
    return !sodium_hex2bin(key->bytes, DIGEST_SIZE, digits, sizeof digits, NULL, NULL, NULL);
}

static bool key_range(const char *prefix, struct digest *first, struct digest *last)
{
    if (!complete_key(prefix, '0', first))
        return false;
    return complete_key(prefix, 'f', last);
}

void call_list(struct admin_call *call, const Admin__Listing *body)
{
    struct list_state *listing = arena_raw(&call->arena, sizeof *listing);
    call->state = listing;
    if (!listing) {
        call_reply(call, NULL, NULL);
        return;
    }
    *listing = (struct list_state){.page = ADMIN__ENTRIES__INIT, .cursor.id = INT64_MIN};
    if (!key_range(body->prefix, &listing->cursor.key, &listing->last_key)) {
        call_refuse(call, ERR_INVALID, "'%s' is not the start of a key", body->prefix);
        return;
    }
    if (body->after_key.len == DIGEST_SIZE) {
        memcpy(&listing->cursor.key, body->after_key.data, DIGEST_SIZE);
        listing->cursor.id = (int64_t)body->after_id;
    }
    call_query(call, read_rows, after_rows);
}
