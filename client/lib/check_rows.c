/* The manifest's rows, each against what is there now. */
#include "client/lib/check.h"

#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/host.h"
#include "proto/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct walk {
    struct check *check;
    struct slots slots;
    char path[PATH_MAX];
    const char *shown; /* the end of `path` that a message gives */

    /* The kernel walks a long path slowly, so a run of rows in one folder starts from there. */
    char folder[PATH_MAX];
    size_t folder_size, run;
    int folder_fd;
};

enum {
    RUN_WORTH_OPENING = 3
};

static void differ(struct walk *walk, const struct row *row, const char *how)
{
    check_differ(walk->check, row->path, strlen(row->path), "%s %s", walk->shown, how);
}

static void check_tie(struct walk *walk, const struct row *row)
{
    const char *now = slot_value(&walk->slots, row->slot, row->flags & ROW_REAL);
    const char *then = template_expand(&walk->slots, row->value);
    if (!then || strcmp(now, then))
        check_differ(walk->check, now, strlen(now), "the entry is tied to the folder %s, not %s",
                     then ? then : row->value, *now ? now : "none");
}

static void check_host(struct walk *walk, const struct row *row)
{
    const char *now = strcmp(row->path, FACT_CPU) ? "unknown" : host_cpu(walk->check->arena);
    if (strcmp(now, row->value))
        check_differ(walk->check, now, strlen(now), "the %s is %s, not %s", row->path, now,
                     row->value);
}

static bool same_program(const char *a, const char *b)
{
    if (!strcmp(a, b))
        return true;
    struct look first = look_at(AT_FDCWD, a, AT_SYMLINK_NOFOLLOW);
    struct look second = look_at(AT_FDCWD, b, AT_SYMLINK_NOFOLLOW);
    return first.inode && first.inode == second.inode && first.device == second.device;
}

static void check_search(struct walk *walk, const struct row *row)
{
    struct arena *arena = walk->check->arena;
    const Wire__Context *context = &walk->check->plan->context;
    const char *list = environment_value(context->environment, context->n_environment, "PATH");
    struct strings then = *row->value ? strings_split(arena, row->value, ':') : (struct strings){0};
    struct strings now = search_path(arena, list, row->path, then.count ? then.count : 1);
    for (size_t i = 0; i < then.count || i < now.count; i++) {
        const char *was = i < then.count ? template_expand(&walk->slots, then.items[i]) : NULL;
        const char *is = i < now.count ? now.items[i] : NULL;
        if (!was || !is || !same_program(was, is)) {
            is = is ? is : "nothing";
            check_differ(walk->check, is, strlen(is), "for %s, PATH finds %s, not %s", row->path,
                         is, was ? was : "nothing");
            return;
        }
    }
}

static bool set_path(struct walk *walk, const struct row *row)
{
    const char *folder = row->slot == SLOT_NONE ? "" : slot_value(&walk->slots, row->slot, false);
    size_t size = strlen(folder), rest = strlen(row->path);
    walk->shown = row->path;
    if ((row->slot == SLOT_NONE ? *row->path != '/' : !size) || size + rest + 2 > PATH_MAX)
        return false;
    char *end = mempcpy(walk->path, folder, size);
    if (size > 1 && rest)
        *end++ = '/';
    memcpy(end, row->path, rest + 1);
    walk->shown = row->slot == SLOT_CWD && rest ? end : walk->path;
    return true;
}

static struct look look_at_row(struct walk *walk, const struct row *row)
{
    int flags = row->flags & ROW_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0;
    const char *name = path_name(walk->path);
    size_t size = name - walk->path;
    if (size != walk->folder_size || memcmp(walk->folder, walk->path, size)) {
        close_fd(&walk->folder_fd);
        *(char *)mempcpy(walk->folder, walk->path, size) = '\0';
        walk->folder_size = size;
        walk->run = 0;
    }
    if (++walk->run == RUN_WORTH_OPENING)
        walk->folder_fd = open(walk->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return walk->folder_fd >= 0 && *name ? look_at(walk->folder_fd, name, flags)
                                         : look_at(AT_FDCWD, walk->path, flags);
}

static void check_content(struct walk *walk, const struct row *row, const struct look *look)
{
    char text[PATH_MAX];
    struct digest digest;
    ssize_t size;
    if (row->kind == ROW_FILE)
        check_file(walk->check, walk->path, walk->shown, look, row->digest);
    else if (row->kind == ROW_LISTING &&
             !(hash_listing(walk->path, &digest) && digest_equal(&digest, row->digest)))
        differ(walk, row, "holds other files");
    else if (row->kind == ROW_LINK &&
             ((size = readlink(walk->path, text, sizeof text)) < 0 ||
              (size_t)size != strlen(row->value) || memcmp(text, row->value, size)))
        differ(walk, row, "links to something else");
}

static void check_path(struct walk *walk, const struct row *row)
{
    static const enum look_type expected[ROW_KINDS] = {
        [ROW_ABSENT] = LOOK_ABSENT,   [ROW_FOLDER] = LOOK_FOLDER, [ROW_PRESENT] = LOOK_FILE,
        [ROW_SPECIAL] = LOOK_SPECIAL, [ROW_LINK] = LOOK_LINK,     [ROW_FILE] = LOOK_FILE,
        [ROW_LISTING] = LOOK_FOLDER};
    if (!set_path(walk, row)) {
        differ(walk, row, "is in a folder that this caller lacks");
        return;
    }
    if (row->kind == ROW_DENIED) {
        if (!faccessat(AT_FDCWD, walk->path, R_OK, AT_EACCESS) || errno != EACCES)
            differ(walk, row, "is no longer forbidden");
        return;
    }
    struct look look = look_at_row(walk, row);
    if (look.type == LOOK_DENIED || look.type == LOOK_FAILED)
        differ(walk, row, "cannot be read");
    else if (look.type != expected[row->kind])
        differ(walk, row,
               row->kind == ROW_ABSENT    ? "appeared"
               : look.type == LOOK_ABSENT ? "is gone"
                                          : "changed its type");
    else if (look.executable != !!(row->flags & ROW_EXECUTABLE))
        differ(walk, row, "changed its mode");
    else
        check_content(walk, row, &look);
}

void check_rows(struct check *check)
{
    const Wire__Context *context = &check->plan->context;
    struct walk walk;
    walk.check = check;
    walk.slots = (struct slots){check->arena, context->slots, context->n_slots};
    walk.folder_size = 0;
    walk.folder_fd = -1;
    struct manifest_reader reader;
    manifest_open(&reader, check->candidate->product);
    for (struct row row; !check->difference && manifest_next(&reader, &row);)
        (row.kind == ROW_TIE      ? check_tie
         : row.kind == ROW_HOST   ? check_host
         : row.kind == ROW_SEARCH ? check_search
                                  : check_path)(&walk, &row);
    close_fd(&walk.folder_fd);
    if (reader.malformed)
        check_differ(check, NULL, 0, "the entry's manifest is from a newer release");
}
