#include "proto/journal.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LATEST_EVENT_BITS = 56 /* of a time in microseconds, so that no sum of a few overflows */
};

/* A write past RLIMIT_FSIZE would end the job with SIGXFSZ. */
static bool may_grow_files(void)
{
    struct rlimit limit;
    return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur / 2 >= MAX_JOURNAL_BYTES;
}

bool journal_append(const char *path, struct arena *arena, const ProtobufCMessage *record)
{
    size_t size = protobuf_c_message_get_packed_size(record);
    uint32_t length = htole32(size);
    uint8_t *bytes = arena_raw(arena, sizeof length + size);
    if (!bytes || !may_grow_files())
        return false;
    memcpy(bytes, &length, sizeof length);
    size = sizeof length + protobuf_c_message_pack(record, bytes + sizeof length);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    off_t end = lseek(fd, 0, SEEK_END);
    bool has_room = end >= 0 && end < MAX_JOURNAL_BYTES;
    bool ok = has_room && write(fd, bytes, size) == (ssize_t)size;
    close_fd(&fd);
    return ok;
}

/* Takes the first record off `rest`. NULL if it is cut short or malformed. */
static void *take_record(struct arena *arena, bytes_t *rest, const ProtobufCMessageDescriptor *type)
{
    uint32_t length;
    if (rest->len < sizeof length)
        return NULL;
    memcpy(&length, rest->data, sizeof length);
    length = le32toh(length);
    if (!length || length > rest->len - sizeof length)
        return NULL;
    bytes_t record = bytes_of(rest->data + sizeof length, length);
    *rest = bytes_of(record.data + length, rest->len - sizeof length - length);
    return message_unpack(arena, type, record);
}

static bool has_sane_times(const Journal__Event *event)
{
    uint64_t all = (uint64_t)event->start_us | event->duration_us;
    return !(all >> LATEST_EVENT_BITS) && event->cost_ms <= UINT32_MAX;
}

bool journal_parse(struct arena *arena, bytes_t bytes, struct journal *journal)
{
    *journal = (struct journal){.incomplete = bytes.len >= MAX_JOURNAL_BYTES};
    journal->start = take_record(arena, &bytes, &journal__start__descriptor);
    if (!journal->start || (uint64_t)journal->start->time_us >> LATEST_EVENT_BITS)
        return false;
    while (bytes.len) {
        Journal__Event *event = take_record(arena, &bytes, &journal__event__descriptor);
        if (!event || !has_sane_times(event)) {
            journal->incomplete = true;
            break;
        }
        ARENA_PUSH(arena, journal->events, journal->count, event);
    }
    return true;
}

uint32_t journal_rank_plus_one(void)
{
    /* The innermost launcher comes first: srun may start torchrun. */
    static const char *const names[] = {"RANK",      "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                        "PMIX_RANK", "SLURM_PROCID",         "LOCAL_RANK"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        uint64_t rank;
        struct error ignored;
        if (value && parse_count(value, &rank, &ignored) && rank < INT32_MAX)
            return (uint32_t)rank + 1;
    }
    return 0;
}
