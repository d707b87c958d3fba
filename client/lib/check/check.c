/* The contents of inputs and outputs: by stamp where the memo knows it, else by hashing. */
#include "client/lib/check/check.h"

#include "base/files.h"
#include "proto/aliases.h"
#include "proto/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

/* Hashing this much takes about as long as asking the memo. */
enum {
    WORTH_ASKING_BYTES = 32 * 1024
};

struct unverified_file {
    const char *path, *shown;
    const uint8_t *digest;
    struct file_info info;
};

void check_differ(struct check *check, const void *detail, size_t size, const char *format, ...)
{
    char text[MAX_NAME_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    check->difference = arena_strdup(check->arena, text);
    /* `text` has this caller's own folders in it, so the variant is of `detail` alone. */
    check->variant = fingerprint_of(detail, size);
}

/* Takes the next file's stamps, and tells whether `info->stamp` is among them. */
static bool take_stamps(bytes_t *stamps, const struct file_info *info)
{
    size_t count = stamps->len ? stamps->data[0] : 0, size = 1 + count * FINGERPRINT_SIZE;
    if (size > stamps->len)
        return false;
    bool known = false;
    for (size_t i = 0; i < count; i++)
        known |= !memcmp(stamps->data + 1 + i * FINGERPRINT_SIZE, &info->stamp, FINGERPRINT_SIZE);
    *stamps = bytes_of(stamps->data + size, stamps->len - size);
    return known && info->type == FILE_TYPE_REGULAR;
}

void check_file(struct check *check, const char *path, const char *shown,
                const struct file_info *info, const uint8_t *digest)
{
    if (take_stamps(&check->stamps, info))
        return;
    ARENA_PUSH(
        check->arena, check->unverified, check->unverified_count,
        ((struct unverified_file){.path = path, .shown = shown, .digest = digest, .info = *info}));
}

static bool hash(struct check *check, int fd, struct digest *digest)
{
    struct stamp_digest learned;
    bool stamp_is_safe;
    if (fd < 0 || !hash_with_stamp(fd, &learned, &stamp_is_safe))
        return false;
    if (stamp_is_safe)
        buf_add(&check->learned, &learned, sizeof learned);
    *digest = learned.digest;
    return true;
}

/* Sets `*known` to a digest for each unverified file, or leaves it NULL. */
static bool ask_memo(struct check *check, const uint8_t **known, struct error *error)
{
    uint64_t bytes = 0;
    struct fingerprint *stamps = arena_array(check->arena, check->unverified_count, sizeof *stamps);
    for (size_t i = 0; stamps && i < check->unverified_count; i++) {
        bytes += check->unverified[i].info.size;
        stamps[i] = check->unverified[i].info.stamp;
    }
    if (bytes < WORTH_ASKING_BYTES)
        return true;
    Wire__StampQuery query = WIRE__STAMP_QUERY__INIT;
    query.stamps = bytes_of(stamps, check->unverified_count * sizeof *stamps);
    Wire__Frame *frame =
        connection_ask(check->connection, &query.base, WIRE__FRAME__BODY_STAMP_REPLY, check->arena,
                       check->deadline, error);
    if (frame && frame->stamp_reply->digests.len == check->unverified_count * DIGEST_SIZE)
        *known = frame->stamp_reply->digests.data;
    return frame;
}

static bool check_unverified(struct check *check, struct error *error)
{
    const uint8_t *known = NULL;
    if (check->unverified_count && !ask_memo(check, &known, error))
        return false;
    for (size_t i = 0; i < check->unverified_count && !check->difference; i++) {
        const struct unverified_file *file = &check->unverified[i];
        struct digest digest;
        int fd = -1;
        if (known && !sodium_is_zero(known + i * DIGEST_SIZE, DIGEST_SIZE)) {
            memcpy(&digest, known + i * DIGEST_SIZE, DIGEST_SIZE);
        } else {
            fd = open_to_hash(file->path);
            if (!hash(check, fd, &digest)) {
                if (errno == EMFILE || errno == ENFILE)
                    return fail_errno(error, "read %s", file->path);
                check_differ(check, file->digest, DIGEST_SIZE, "%s cannot be read", file->shown);
            }
        }
        if (!check->difference && !digest_equal(&digest, file->digest))
            check_differ(check, &digest, sizeof digest, "%s changed", file->shown);
        close_fd(&fd);
    }
    return true;
}

/* Returns the first output that is not right, or NULL. `fds` is NULL to go by path. */
static const Wire__Output *find_bad_output(struct check *check, const int *fds)
{
    const Wire__Product *product = check->candidate->product;
    bytes_t stamps = check->stamps;
    for (size_t i = 0; i < product->n_outputs; i++) {
        const Wire__Output *output = product->outputs[i];
        char path[PATH_MAX];
        path_format(path, "%s/%s", check->candidate->folder, output->name);
        struct file_info info =
            fds ? file_stat(fds[i], "", AT_EMPTY_PATH) : file_stat(AT_FDCWD, path, 0);
        if (info.type != FILE_TYPE_REGULAR || info.size != output->size ||
            output->digest.len != DIGEST_SIZE)
            return output;
        if (take_stamps(&stamps, &info))
            continue;
        struct digest digest;
        int own = fds ? -1 : open_to_hash(path);
        bool hashed = hash(check, fds ? fds[i] : own, &digest);
        close_fd(&own);
        if (!hashed || !digest_equal(&digest, output->digest.data))
            return output;
    }
    return NULL;
}

static bool check_outputs(struct check *check, struct descriptors *outputs, struct error *error)
{
    const Wire__Output *bad = find_bad_output(check, NULL);
    if (!bad)
        return true;
    Wire__Fetch fetch = WIRE__FETCH__INIT;
    Wire__Frame *frame = connection_ask(check->connection, &fetch.base, WIRE__FRAME__BODY_FILES,
                                        check->arena, check->deadline, error);
    if (!frame)
        return false;
    if (!channel_take_descriptors(&check->connection->channel, frame->files->count, outputs, error))
        return false;
    if (outputs->count == check->candidate->product->n_outputs)
        bad = find_bad_output(check, outputs->fds);
    if (!bad)
        return true;
    descriptors_close(outputs);
    check->damaged = true;
    check_differ(check, NULL, 0, "the stored %s was damaged", bad->name);
    return true;
}

void check_skip_inputs(struct check *check)
{
    struct manifest_reader reader;
    manifest_open(&reader, check->candidate->product);
    for (struct row row; manifest_next(&reader, &row);)
        if (row.kind == ROW_FILE)
            take_stamps(&check->stamps, &(struct file_info){0});
}

static void rename_outputs(struct check *check)
{
    const Wire__Product *product = check->candidate->product;
    for (size_t i = 0; i < product->n_outputs; i++)
        product->outputs[i]->path = aliases_swap_output(check->arena, &check->plan->context,
                                                        product->outputs[i]->path, ALIAS_TO_ACTUAL);
}

bool check_contents(struct check *check, struct descriptors *outputs, struct error *error)
{
    if (!check->difference && !check_unverified(check, error))
        return false;
    bool has_outputs = !check->candidate->preview;
    if (!check->difference && has_outputs && !check_outputs(check, outputs, error))
        return false;
    if (!check->difference && has_outputs)
        rename_outputs(check);
    if (check->arena->failed)
        return fail_memory(error);
    return true;
}
