#include "client/lib/check/check_rows.h"

#include "base/host.h"
#include "base/text.h"
#include "client/lib/check/check_aliases.h"
#include "client/lib/check/check_variables.h"
#include "client/lib/check/dirfd_cache.h"
#include "client/lib/check/legacy.h"
#include "client/lib/check/placement.h"
#include "proto/aliases.h"
#include "proto/identity.h"
#include "proto/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct row_check {
    struct check *check;
    struct slots slots;
    struct dirfd_cache dirfds;
    struct alias_check aliases;

    /* The rows about paths, and for each the whole path. */
    struct row *rows;
    const char **paths;
    size_t count;

    /* Each ROW_IDENTITY, and what the rows about paths have added up to. */
    struct row *sums;
    size_t sum_count;
    struct identities identities;
};

static void check_tie(struct row_check *state, const struct row *row)
{
    const char *current = slot_value(&state->slots, row->slot, row->flags & ROW_REAL);
    const char *recorded = template_expand(&state->slots, row->value);
    if (!recorded || strcmp(current, recorded))
        check_differ(state->check, current, strlen(current),
                     "the entry is tied to the folder %s, not %s", recorded ? recorded : row->value,
                     *current ? current : "none");
}

static const char *host_property(struct arena *arena, const char *name)
{
    if (!strcmp(name, FACT_CPU))
        return host_cpu(arena);
    if (!strcmp(name, HOST_SYSTEM))
        return host_system(arena);
    return strcmp(name, HOST_USER) ? "unknown" : host_user(arena);
}

static void check_host(struct row_check *state, const struct row *row)
{
    const char *current = host_property(state->check->arena, row->path);
    if (strcmp(current, row->value))
        check_differ(state->check, current, strlen(current), "the %s is %s, not %s", row->path,
                     current, row->value);
}

static void check_time(struct row_check *state, const struct row *row)
{
    struct file_info info = file_stat(AT_FDCWD, row->path, 0);
    const char *current = file_time_text(state->check->arena, &info, strchr(row->value, '@'));
    if (strcmp(current, row->value))
        check_differ(state->check, current, strlen(current),
                     "%s has another size or time, which a precompiled header records", row->path);
}

static void check_resolved(struct row_check *state, const struct row *row)
{
    const char *current = slot_resolution(&state->slots, row->slot);
    if (strcmp(current, row->value))
        check_differ(state->check, current, strlen(current),
                     "the links that lead to %s differ, and the result shows a real path",
                     slot_value(&state->slots, row->slot, false));
}

static void keep_sum(struct row_check *state, struct row row)
{
    row.path = arena_strdup(state->check->arena, row.path);
    row.value = arena_strdup(state->check->arena, row.value);
    ARENA_PUSH(state->check->arena, state->sums, state->sum_count, row);
}

static void check_sum(struct row_check *state, const struct row *row)
{
    const char *current = identities_sum(&state->identities, row->path);
    const char *difference = strcmp(row->path, IDENTITY_HEADERS)
                                 ? "other folders of the build are one and the same"
                                 : "equal headers differ in which share a time or an inode";
    if (strcmp(current, row->value))
        check_differ(state->check, current, strlen(current), "%s", difference);
}

static bool same_program(const char *a, const char *b)
{
    if (!strcmp(a, b))
        return true;
    struct file_info first = file_stat(AT_FDCWD, a, AT_SYMLINK_NOFOLLOW);
    struct file_info second = file_stat(AT_FDCWD, b, AT_SYMLINK_NOFOLLOW);
    return first.inode && first.inode == second.inode && first.device == second.device;
}

static void check_search(struct row_check *state, const struct row *row)
{
    struct arena *arena = state->check->arena;
    const Wire__Context *context = &state->check->plan->context;
    const char *list = environment_value(context->environment, context->n_environment, "PATH");
    struct strings recorded =
        *row->value ? strings_split(arena, row->value, ':') : (struct strings){0};
    struct strings current =
        search_path(arena, list, row->path, recorded.count ? recorded.count : 1);
    for (size_t i = 0; i < recorded.count || i < current.count; i++) {
        const char *recorded_path =
            i < recorded.count ? template_expand(&state->slots, recorded.items[i]) : NULL;
        const char *current_path = i < current.count ? current.items[i] : NULL;
        if (!recorded_path || !current_path || !same_program(recorded_path, current_path)) {
            current_path = current_path ? current_path : "nothing";
            check_differ(state->check, current_path, strlen(current_path),
                         "for %s, PATH finds %s, not %s", row->path, current_path,
                         recorded_path ? recorded_path : "nothing");
            return;
        }
    }
}

/* Keeps a row about a path for check_path(). */
static void keep_row(struct row_check *state, struct row row)
{
    struct arena *arena = state->check->arena;
    row.path = aliases_swap_stems(arena, &state->check->plan->context, row.path, ALIAS_TO_ACTUAL);
    const char *folder = row.slot == SLOT_NONE ? "" : slot_value(&state->slots, row.slot, false);
    size_t size = strlen(folder), rest = strlen(row.path);
    if (row.slot == SLOT_NONE ? *row.path != '/' : !size) {
        check_differ(state->check, row.path, rest, "%s is in a folder that this caller lacks",
                     row.path);
        return;
    }
    char *path = arena_raw(arena, size + rest + 2);
    if (!path)
        return;
    char *end = mempcpy(path, folder, size);
    if (size > 1 && rest)
        *end++ = '/';
    memcpy(end, row.path, rest + 1);
    row.path = end;
    row.value = *row.value ? arena_strdup(arena, row.value) : "";
    size_t count = state->count;
    ARENA_PUSH(arena, state->paths, count, path);
    if (count > state->count)
        ARENA_PUSH(arena, state->rows, state->count, row);
}

/* The path as a message shows it: relative if it is in the working folder, else absolute. */
static const char *shown_path(const struct row_check *state, size_t index)
{
    const struct row *row = &state->rows[index];
    return row->slot == SLOT_CWD && *row->path ? row->path : state->paths[index];
}

static const char *compare_file_info(const struct row *row, const struct file_info *info)
{
    static const enum file_type expected[ROW_KINDS] = {
        [ROW_ABSENT] = FILE_TYPE_ABSENT,   [ROW_FOLDER] = FILE_TYPE_FOLDER,
        [ROW_PRESENT] = FILE_TYPE_REGULAR, [ROW_SPECIAL] = FILE_TYPE_SPECIAL,
        [ROW_FILE] = FILE_TYPE_REGULAR,    [ROW_LISTING] = FILE_TYPE_FOLDER};
    if (info->type == FILE_TYPE_DENIED || info->type == FILE_TYPE_FAILED)
        return "cannot be read";
    if (info->type != expected[row->kind]) {
        if (row->kind == ROW_ABSENT)
            return "appeared";
        return info->type == FILE_TYPE_ABSENT ? "is gone" : "changed its type";
    }
    return info->executable == !!(row->flags & ROW_EXECUTABLE) ? NULL : "changed its mode";
}

/* `rights` is the value of a ROW_ACCESS. */
static bool has_rights(int folder, const char *path, const char *rights)
{
    for (; rights[0] && rights[1]; rights += 2) {
        int mode = R_OK;
        if (rights[1] != 'r')
            mode = rights[1] == 'w' ? W_OK : X_OK;
        bool granted = faccessat(folder, path, mode, 0) == 0;
        if (granted != (rights[0] == '+'))
            return false;
    }
    return true;
}

/* How the path differs from its row, or NULL. A file's content is left to check_file(). */
static const char *check_path(struct row_check *state, size_t index)
{
    const struct row *row = &state->rows[index];
    const char *path = state->paths[index], *rest;
    int folder =
        dirfd_cache_find(&state->dirfds, state->paths + index, state->count - index, &rest);
    if (row->kind == ROW_ACCESS)
        return has_rights(folder, rest, row->value) ? NULL : "changed its permissions";
    if (row->kind == ROW_TYPES)
        return strcmp(listing_types(state->check->arena, path), row->value)
                   ? "holds files of other types"
                   : NULL;
    if (row->kind == ROW_DENIED)
        return faccessat(folder, rest, R_OK, AT_EACCESS) && errno == EACCES
                   ? NULL
                   : "is no longer forbidden";
    if (row->kind == ROW_LINK) {
        char text[PATH_MAX];
        ssize_t size = readlinkat(folder, rest, text, sizeof text);
        if (size < 0)
            return "is no longer a link";
        return (size_t)size == strlen(row->value) && !memcmp(text, row->value, size)
                   ? NULL
                   : "links to something else";
    }
    struct file_info info =
        file_stat(folder, rest, row->flags & ROW_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
    if (row->kind == ROW_FOLDER || row->kind == ROW_TWIN)
        identities_add(&state->identities, row, &info);
    if (row->kind == ROW_TWIN)
        return NULL;
    const char *change = compare_file_info(row, &info);
    struct digest digest;
    if (!change && row->kind == ROW_FILE)
        check_file(state->check, path, shown_path(state, index), &info, row->digest);
    if (!change && row->kind == ROW_LISTING) {
        bool hashed = hash_listing(path, &digest);
        if (!hashed || !digest_equal(&digest, row->digest))
            return "holds other files";
    }
    return change;
}

void check_rows(struct check *check)
{
    const Wire__Context *context = &check->plan->context;
    struct row_check state = {
        .check = check,
        .identities = {.arena = check->arena},
        .slots = {.arena = check->arena, .values = context->slots, .count = context->n_slots}};
    struct manifest_reader reader;
    manifest_open(&reader, check->candidate->product);
    for (struct row row; !check->difference && manifest_next(&reader, &row);) {
        if (row.kind == ROW_TIE)
            check_tie(&state, &row);
        else if (row_is_about_variables(&row))
            check_variables(check, &row);
        else if (row_is_about_alias(&row))
            check_alias_row(check, &state.aliases, &row);
        else if (row.kind == ROW_HOST && *row.path == '/')
            check_time(&state, &row);
        else if (row.kind == ROW_HOST)
            check_host(&state, &row);
        else if (row.kind == ROW_SEARCH)
            check_search(&state, &row);
        else if (row.kind == ROW_RESOLVED)
            check_resolved(&state, &row);
        else if (row.kind == ROW_IDENTITY)
            keep_sum(&state, row);
        else
            keep_row(&state, row);
    }
    if (reader.malformed)
        check_differ(check, NULL, 0, "the entry's manifest is from a newer release");
    check_aliases(check, &state.aliases, state.paths, state.count);
    for (size_t i = 0; i < state.count && !check->difference; i++) {
        const char *change = check_path(&state, i), *shown = shown_path(&state, i),
                   *name = path_name(shown);
        if (change)
            check_differ(check, name, strlen(name), "%s %s", shown, change);
    }
    for (size_t i = 0; i < state.sum_count && !check->difference; i++)
        check_sum(&state, &state.sums[i]);
    dirfd_cache_close(&state.dirfds);
    check_legacy(check);
    check_placement(check, state.rows, state.paths, state.count);
}
