#include "client/lib/check/legacy_paths.h"

#include "base/files.h"
#include "base/text.h"
#include "proto/manifest.h"
#include "toolchain/binary_format.h"
#include "toolchain/family.h"
#include "toolchain/path_macros.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SNIFFED_BYTES = 1024
};

/* A file that the build read, and that belongs to no system, toolchain or installed package. */
struct own_file {
    const char *path;
    const uint8_t *digest;
    size_t slot;
};

struct old_entry {
    struct check *check;
    const Wire__Request *request;
    struct slots slots;
    struct own_file *files;
    size_t file_count;
    bool tied[MAX_SLOTS], tied_real[MAX_SLOTS];
};

static bool has_argument(const Wire__Request *request, const char *const *patterns)
{
    for (size_t i = 0; i < request->n_commands; i++)
        for (size_t j = 1; j < request->commands[i]->n_argv; j++)
            if (matches_any(request->commands[i]->argv[j], patterns))
                return true;
    return false;
}

static void read_rows(struct old_entry *entry)
{
    struct arena *arena = entry->check->arena;
    const char *toolchain = arena_printf(arena, "${%d}/bin/", SLOT_ARGUMENT);
    bool has_toolchain = starts_with(entry->request->commands[0]->argv[0], toolchain);
    struct manifest_reader reader;
    manifest_open(&reader, entry->check->candidate->product);
    for (struct row row; manifest_next(&reader, &row);) {
        if (row.slot == SLOT_NONE || row.slot >= MAX_SLOTS)
            continue;
        if (row.kind == ROW_TIE && *row.value == '/')
            (row.flags & ROW_REAL ? entry->tied_real : entry->tied)[row.slot] = true;
        const char *folder = slot_value(&entry->slots, row.slot, false);
        if (row.kind != ROW_FILE || (has_toolchain && row.slot == SLOT_ARGUMENT) ||
            strstr(folder, "-packages/"))
            continue;
        struct own_file file = {.path = arena_printf(arena, "%s/%s", folder, row.path),
                                .digest = row.digest,
                                .slot = row.slot};
        ARENA_PUSH(arena, entry->files, entry->file_count, file);
    }
}

/* Reads a text file whole, and of a binary file the start. Returns whether it is text. */
static bool read_text(const char *path, struct buf *text)
{
    struct error ignored;
    char start[SNIFFED_BYTES];
    int fd = open_to_hash(path);
    ssize_t got = fd < 0 ? 0 : read(fd, start, sizeof start);
    buf_drop(text, text->size);
    buf_add(text, start, got < 0 ? 0 : got);
    bool is_text = !binary_starts(buf_text(text), text->size);
    if (is_text && got == sizeof start)
        is_text = read_all(fd, SIZE_MAX / 2, text, &ignored);
    close_fd(&fd);
    return is_text;
}

static bool can_move(const struct old_entry *entry, size_t slot)
{
    return slot >= SLOT_ARGUMENT && !entry->tied[slot];
}

static bool is_mapped(struct old_entry *entry, const char *path)
{
    for (size_t i = 0; i < entry->request->n_commands; i++) {
        const Wire__Command *command = entry->request->commands[i];
        for (size_t j = 1; j < command->n_argv; j++) {
            const char *option = strstr(command->argv[j], "-ffile-prefix-map=${");
            if (!option)
                option = strstr(command->argv[j], "-fmacro-prefix-map=${");
            const char *map = option ? template_expand(&entry->slots, strchr(option, '$')) : NULL;
            if (map && !strncmp(path, map, strcspn(map, "=")))
                return true;
        }
    }
    return false;
}

static bool macros_show_slot(struct old_entry *entry, struct path_macros *macros)
{
    size_t count;
    const struct path_macro_file *users = path_macros_solve(macros, &count);
    unsigned all_uses = 0;
    for (size_t i = 0; i < count; i++)
        all_uses |= users[i].uses;
    /* `users` are some of `entry->files`, in the same order. */
    for (size_t i = 0, next = 0; i < entry->file_count; i++) {
        const struct own_file *file = &entry->files[i];
        unsigned uses = all_uses & (SHOWS_BASE_PATH | SHOWS_CALLER);
        if (next < count && users[next].path == file->path)
            uses |= users[next++].uses & (SHOWS_OWN_PATH | SHOWS_CALL_SITE);
        if (uses && can_move(entry, file->slot) && !is_mapped(entry, file->path))
            return true;
    }
    return false;
}

static bool uses_path_macro(struct old_entry *entry)
{
    struct path_macros *macros = path_macros_new(entry->check->arena, false);
    if (!macros)
        return true;
    struct buf text = {0};
    path_macros_add_code(macros, "source_location", "", 0); /* the system's files are not read */
    for (size_t i = 0; i < entry->file_count; i++)
        if (read_text(entry->files[i].path, &text))
            path_macros_add_code(macros, entry->files[i].path, buf_text(&text), text.size);
    buf_free(&text);
    bool shows = macros_show_slot(entry, macros);
    path_macros_free(macros);
    return shows;
}

static const char *find_hidden_path(struct old_entry *entry)
{
    bool movable = false, mentions_macro = false;
    for (size_t i = 0; i < entry->file_count; i++)
        movable |= can_move(entry, entry->files[i].slot);
    const char *mark = NULL;
    struct buf text = {0};
    for (size_t i = 0; movable && i < entry->file_count && !mark; i++) {
        bool is_text = read_text(entry->files[i].path, &text);
        const char *content = buf_text(&text);
        if (!is_text && binary_inspect(content, text.size, NULL, NULL) == BINARY_HIDING)
            mark = "it read a thin archive or a precompiled header";
        if (is_text && family_any_occurs(LIST_FILE_DIRECTIVES, content))
            mark = "it read a file that chooses others in a syntax of its own";
        mentions_macro |=
            is_text && (strstr(content, "_FILE") || strstr(content, "source_location"));
    }
    buf_free(&text);
    if (!mark && mentions_macro && uses_path_macro(entry))
        mark = "its code may depend on the path of a file";
    return mark;
}

/* gcc names a system header by its real path, if that is shorter. */
static const char *find_resolved_path(struct old_entry *entry)
{
    bool maps = request_fact(entry->request, FACT_LAYOUT);
    if (!has_argument(entry->request, WORDS("-isystem*", "-idirafter*")) ||
        !(maps || request_fact(entry->request, FACT_DEPFILE)))
        return NULL;
    for (size_t slot = SLOT_ARGUMENT; slot < entry->slots.count && slot < MAX_SLOTS; slot++) {
        bool shorter = *slot_resolution(&entry->slots, slot) == '-';
        bool dotted = strstr(slot_value(&entry->slots, slot, false), "/..");
        if (entry->tied_real[slot] ? maps && !shorter : shorter && !dotted)
            return "it may spell a system header as it is behind other links";
    }
    return NULL;
}

/* Assembly and preprocessed code spell a byte above 127 in a path as \2NN or \3NN. */
static bool has_escaped_path(const char *text)
{
    for (const char *at = strstr(text, "\"/"); at; at = strstr(at + 1, "\"/")) {
        const char *stop = at + 1 + strcspn(at + 1, "\"\\\n");
        if (*stop == '\\' && stop[1] && strchr("23\\\"", stop[1]))
            return true;
    }
    return false;
}

static const char *find_escaped_path(struct old_entry *entry)
{
    const Wire__Candidate *candidate = entry->check->candidate;
    struct arena *arena = entry->check->arena;
    if (!has_argument(entry->request, WORDS("-S", "-E")))
        return NULL;
    bytes_t printed = candidate->product->printed;
    bool escaped =
        printed.len && has_escaped_path(arena_strndup(arena, (char *)printed.data, printed.len));
    struct buf text = {0};
    for (size_t i = 0; i < candidate->product->n_outputs && !escaped; i++) {
        const char *name = candidate->product->outputs[i]->name;
        if (read_text(arena_printf(arena, "%s/%s", candidate->folder, name), &text))
            escaped = has_escaped_path(buf_text(&text));
    }
    buf_free(&text);
    return escaped ? "its output has a path with escapes" : NULL;
}

static const char *find_module_id(struct old_entry *entry)
{
    if (has_argument(entry->request,
                     WORDS("-dc", "--device-c", "-rdc=true", "--relocatable-device-code=true")))
        return "its symbols have a checksum of the source's path";
    return NULL;
}

static int by_digest(const void *left, const void *right)
{
    const struct own_file *a = left, *b = right;
    return memcmp(a->digest, b->digest, DIGEST_SIZE);
}

/* Sorts `entry->files`. */
static const char *find_twins(struct old_entry *entry)
{
    struct own_file *files = entry->files;
    if (entry->file_count)
        qsort(files, entry->file_count, sizeof *files, by_digest);
    bool found = false;
    struct buf text = {0};
    for (size_t i = 1; i < entry->file_count && !found; i++) {
        if (by_digest(&files[i - 1], &files[i]))
            continue;
        struct file_info a = file_stat(AT_FDCWD, files[i - 1].path, 0);
        struct file_info b = file_stat(AT_FDCWD, files[i].path, 0);
        if (!same_stamp(&a, &b) && read_text(files[i].path, &text))
            found = strstr(buf_text(&text), "pragma once");
    }
    buf_free(&text);
    return found ? "it read two equal headers with #pragma once" : NULL;
}

const char *legacy_paths_mark(struct check *check)
{
    static const char *(*const moved[])(struct old_entry *) = {find_module_id, find_resolved_path,
                                                               find_escaped_path, find_hidden_path};
    const struct plan *plan = check->plan;
    if (!plan->request.n_commands)
        return NULL;
    struct old_entry entry = {.check = check,
                              .request = &plan->request,
                              .slots = {.arena = check->arena,
                                        .values = plan->context.slots,
                                        .count = plan->context.n_slots}};
    read_rows(&entry);
    for (size_t i = 0; i < COUNT(moved) && plan->relocation == RELOCATE_ON; i++) {
        const char *mark = moved[i](&entry);
        if (mark)
            return mark;
    }
    return find_twins(&entry);
}
