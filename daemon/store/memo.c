#include "daemon/store/memo.h"

#include "base/file_info.h"
#include "base/files.h"
#include "daemon/store/db.h"
#include <assert.h>

enum {
    RECORDS = 1 << 17,
    SETS = 1 << 15,
    WAYS = 8,
    STAMPS_PER_DIGEST = 4, /* one header may be in any number of temporary folders */
};

struct memo_record {
    uint64_t user; /* 0 if the record is empty */
    struct stamp_digest pair;
};

struct memo_change {
    uint64_t slot;
    struct memo_record record;
};

/* `records` is reused by the clock algorithm: next_free() skips a record that was used since
 * `clock_hand` last passed it. `by_stamp` and `by_digest` are set-associative caches of slot
 * numbers. A slot number may be out of date, so the record in that slot is always compared. */
static struct memo_record records[RECORDS];
static bool used[RECORDS];
static uint32_t by_stamp[SETS][WAYS], by_digest[SETS][WAYS];
static uint32_t clock_hand;
static struct buf unsaved;

static uint32_t *set_of(uint32_t (*table)[WAYS], uint64_t user, const void *hash)
{
    uint32_t bits;
    memcpy(&bits, hash, sizeof bits);
    return table[(bits ^ user) % SETS];
}

static bool has_digest(uint32_t slot, uint64_t user, const void *digest)
{
    return records[slot].user == user && digest_equal(&records[slot].pair.digest, digest);
}

static void move_to_front(uint32_t *set, size_t dropped, uint32_t slot)
{
    memmove(set + 1, set, dropped * sizeof *set);
    set[0] = slot;
}

static void list_under_digest(uint32_t slot)
{
    const struct memo_record *record = &records[slot];
    uint32_t *set = set_of(by_digest, record->user, &record->pair.digest);
    size_t way = 0;
    for (size_t same_digest = 0; way < WAYS - 1 && set[way] != slot; way++) {
        if (has_digest(set[way], record->user, &record->pair.digest))
            same_digest++;
        if (same_digest == STAMPS_PER_DIGEST)
            break;
    }
    move_to_front(set, way, slot);
}

static void set_record(uint32_t slot, const struct memo_record *record)
{
    assert(slot > 0 && slot < RECORDS);
    records[slot] = *record;
    move_to_front(set_of(by_stamp, record->user, &record->pair.stamp), WAYS - 1, slot);
    list_under_digest(slot);
}

/* Slot 0 is never used, so that it can stand for none. */
static uint32_t find(uint64_t user, const void *stamp)
{
    const uint32_t *set = set_of(by_stamp, user, stamp);
    for (size_t way = 0; way < WAYS; way++) {
        const struct memo_record *record = &records[set[way]];
        if (record->user == user && !memcmp(&record->pair.stamp, stamp, FINGERPRINT_SIZE))
            return set[way];
    }
    return 0;
}

static uint32_t next_free(void)
{
    for (;; used[clock_hand] = false) {
        clock_hand = clock_hand % (RECORDS - 1) + 1;
        if (!used[clock_hand])
            return clock_hand;
    }
}

void memo_learn(uint64_t user, bytes_t learned)
{
    for (size_t i = 0; i < learned.len / sizeof(struct stamp_digest) && i < RECORDS; i++) {
        struct memo_change change = {.record.user = user};
        memcpy(&change.record.pair, learned.data + i * sizeof(struct stamp_digest),
               sizeof(struct stamp_digest));
        uint32_t slot = find(user, &change.record.pair.stamp);
        if (slot && has_digest(slot, user, &change.record.pair.digest)) {
            list_under_digest(slot);
            continue;
        }
        change.slot = slot ? slot : next_free();
        set_record(change.slot, &change.record);
        if (unsaved.size < RECORDS * sizeof change)
            buf_add(&unsaved, &change, sizeof change);
    }
}

Wire__StampReply memo_answer(uint64_t user, const Wire__StampQuery *query, struct arena *arena)
{
    bytes_t stamps = query->stamps;
    size_t count = stamps.len / FINGERPRINT_SIZE;
    struct digest *digests = arena_array(arena, count, sizeof *digests);
    for (size_t i = 0; digests && i < count; i++) {
        uint32_t slot = find(user, stamps.data + i * FINGERPRINT_SIZE);
        if (slot) {
            digests[i] = records[slot].pair.digest;
            used[slot] = true;
            list_under_digest(slot);
        }
    }
    Wire__StampReply reply = WIRE__STAMP_REPLY__INIT;
    reply.digests = bytes_of(digests, digests ? count * sizeof *digests : 0);
    return reply;
}

bytes_t memo_stamps(uint64_t user, const struct entry *entry, struct arena *arena)
{
    uint8_t *start =
        arena_raw(arena, entry->digest_count * (1 + STAMPS_PER_DIGEST * FINGERPRINT_SIZE));
    uint8_t *at = start;
    for (size_t i = 0; start && i < entry->digest_count; i++) {
        const uint32_t *set = set_of(by_digest, user, entry->digests[i]);
        uint8_t *count = at++;
        *count = 0;
        for (size_t way = 0; way < WAYS && set[way] && *count < STAMPS_PER_DIGEST; way++) {
            if (has_digest(set[way], user, entry->digests[i])) {
                at = mempcpy(at, &records[set[way]].pair.stamp, FINGERPRINT_SIZE);
                used[set[way]] = true;
                ++*count;
            }
        }
    }
    return bytes_of(start, at - start);
}

void memo_load(struct db *db)
{
    struct buf boot = {0};
    struct error ignored;
    read_file("/proc/sys/kernel/random/boot_id", MAX_NAME_BYTES, &boot, &ignored);
    if (!boot.size ||
        !db_number(db, "SELECT value = ? FROM meta WHERE name = 'boot'", "t", boot.data)) {
        db_run(db, "DELETE FROM stamps", "");
        db_run(db, "INSERT OR REPLACE INTO meta VALUES ('boot', ?)", "t", buf_text(&boot));
    }
    buf_free(&boot);
    sqlite3_stmt *query = db_query(db, "SELECT slot, record FROM stamps", "");
    while (db_row(db, query)) {
        int64_t slot = sqlite3_column_int64(query, 0);
        bytes_t bytes = db_bytes(query, 1);
        struct memo_record record;
        if (slot <= 0 || slot >= RECORDS || bytes.len != sizeof record)
            continue;
        memcpy(&record, bytes.data, sizeof record);
        clock_hand = slot;
        set_record(slot, &record);
    }
}

void memo_take_changes(struct buf *changes)
{
    *changes = unsaved;
    unsaved = (struct buf){0};
}

void memo_save(struct db *db, const struct buf *changes)
{
    const struct memo_change *change = (const struct memo_change *)changes->data;
    for (size_t i = 0; i < changes->size / sizeof *change; i++)
        db_run(db, "INSERT OR REPLACE INTO stamps VALUES (?, ?)", "ib", change[i].slot,
               bytes_of(&change[i].record, sizeof change[i].record));
}
