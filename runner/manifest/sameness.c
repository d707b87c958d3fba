#include "runner/manifest/sameness.h"

#include "base/text.h"

#include <stdlib.h>

struct read_file {
    struct row row;
    const struct file_info *info;
    bool once;
};

void sameness_note(struct sameness *sameness, const struct row *row,
                   const struct traced_path *traced, const struct file_info *info)
{
    if (row->kind == ROW_FOLDER)
        identities_add(&sameness->identities, row, info);
    struct read_file file = {.row = *row, .info = info, .once = traced->pragma_once};
    if (row->kind == ROW_FILE && traced->text)
        ARENA_PUSH(sameness->identities.arena, sameness->files, sameness->file_count, file);
}

static int by_digest(const void *left, const void *right)
{
    const struct read_file *a = left, *b = right;
    return memcmp(a->row.digest, b->row.digest, DIGEST_SIZE);
}

static bool has_two_paths(const struct read_file *files, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (files[i].row.slot != files->row.slot || strcmp(files[i].row.path, files->row.path))
            return true;
    return false;
}

/* Adds a ROW_TWIN for each header that has an equal, and returns whether there is one. */
static bool add_twins(struct sameness *sameness, bool imports, struct row_list *rows)
{
    struct arena *arena = sameness->identities.arena;
    struct read_file *files = sameness->files;
    size_t groups = 0;
    if (sameness->file_count)
        qsort(files, sameness->file_count, sizeof *files, by_digest);
    for (size_t start = 0, end = 0; start < sameness->file_count; start = end) {
        while (end < sameness->file_count && !by_digest(&files[start], &files[end]))
            end++;
        if (!(imports || files[start].once) || !has_two_paths(files + start, end - start))
            continue;
        const char *group = arena_printf(arena, "%zu", groups++);
        for (size_t i = start; i < end; i++) {
            struct row twin = {.kind = ROW_TWIN,
                               .slot = files[i].row.slot,
                               .path = files[i].row.path,
                               .value = group,
                               .condition = true};
            identities_add(&sameness->identities, &twin, files[i].info);
            ARENA_PUSH(arena, rows->items, rows->count, twin);
        }
    }
    return groups;
}

static void add_sum(struct sameness *sameness, const char *which, struct row_list *rows)
{
    struct row row = {.kind = ROW_IDENTITY,
                      .path = which,
                      .value = identities_sum(&sameness->identities, which),
                      .condition = true};
    ARENA_PUSH(sameness->identities.arena, rows->items, rows->count, row);
}

/* clang asks about "." in any build. Whether "." is also another of the folders matters only if "."
 * may be an include folder. */
static bool may_include_cwd(const struct build *build)
{
    const Wire__Request *request = build->request;
    for (size_t i = 0; i < request->n_environment; i++)
        if (strstr(request->environment[i], "PATH="))
            return true;
    for (size_t i = 0; i < request->n_commands; i++) {
        for (size_t j = 0; j < request->commands[i]->n_argv; j++) {
            const char *word = request->commands[i]->argv[j];
            if (ends_with(word, ".") || ends_with(word, "./") || strstr(word, ".,"))
                return true;
        }
    }
    return build->wrapper || build->reads_options;
}

void sameness_add_rows(struct sameness *sameness, const struct build *build, struct row_list *rows)
{
    if (sameness->identities.count)
        add_sum(sameness, may_include_cwd(build) ? IDENTITY_FOLDERS : IDENTITY_OTHER_FOLDERS, rows);
    if (add_twins(sameness, build->mentions_import, rows))
        add_sum(sameness, IDENTITY_HEADERS, rows);
}
