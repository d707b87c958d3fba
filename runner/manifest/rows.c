#include "runner/manifest/rows.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "runner/manifest/searches.h"

#include <fcntl.h>

struct maker {
    struct build *build;
    struct placer *placer;
    struct rows rows;
    char folder[PATH_MAX]; /* the last one found to exist */
};

/* A missing folder stands for everything in it, which saves a hit most of its look-ups. `rest` is
 * the end of `path`. Returns the shortest start of `rest` that is missing. */
static const char *shortest_absent(struct maker *maker, const char *path, const char *rest)
{
    char *parent = arena_strdup(&maker->build->arena, path);
    size_t start = rest - path, end = strlen(parent);
    for (char *slash; (slash = strrchr(parent, '/')) && (size_t)(slash - parent) > start;) {
        *slash = '\0';
        if (path_below(maker->folder, parent))
            break;
        if (file_stat(AT_FDCWD, parent, 0).type != FILE_TYPE_ABSENT) {
            memcpy(maker->folder, parent, slash - parent + 1);
            break;
        }
        end = slash - parent;
    }
    return end > start ? arena_strndup(&maker->build->arena, rest, end - start) : rest;
}

static enum row_kind kind_of(const struct seen *seen, const struct file_info *look)
{
    switch (look->type) {
    case FILE_TYPE_REGULAR:
        return !seen_is_read(seen) ? ROW_PRESENT : seen->hashed ? ROW_FILE : ROW_DENIED;
    case FILE_TYPE_FOLDER:
        return !(seen->uses & USE_LIST) ? ROW_FOLDER : seen->hashed ? ROW_LISTING : ROW_DENIED;
    case FILE_TYPE_LINK:
        return ROW_LINK;
    case FILE_TYPE_SPECIAL:
        return ROW_SPECIAL;
    case FILE_TYPE_DENIED:
        return ROW_DENIED;
    default:
        return ROW_ABSENT;
    }
}

/* An optimiser can fold __FILE__ into a length, a hash or instructions, where no search finds it.
 * Headers are left out: most have it in macros that a build never expands. */
static bool shows_own_path(const struct build *build, const char *path)
{
    static const char *const sources[] = {".c", ".cc", ".cpp", ".cxx", ".cu", NULL};
    const char *extension = strrchr(path, '.');
    if (!extension || !matches_any(extension, sources) ||
        request_fact(build->request, FACT_RELOCATE) || request_fact(build->request, FACT_LAYOUT))
        return false;
    struct buf text = {0};
    struct error ignored;
    bool shows = !read_file(path, SIZE_MAX / 2, &text, &ignored) ||
                 strstr(buf_text(&text), "_FILE__") || strstr(buf_text(&text), "__builtin_FILE");
    buf_free(&text);
    return shows;
}

static void add_row(struct maker *maker, const struct seen *seen, const struct file_info *look,
                    bool nofollow, bool relative)
{
    struct row row = {kind_of(seen, look), .value = seen->link, .digest = seen->digest.bytes};
    if (!relative && (row.kind == ROW_FOLDER || row.kind == ROW_LINK) &&
        placer_leads_to_slot(maker->placer, seen->path)) {
        /* realpath() passed through. Only whether the slot's own folder exists can matter. */
        struct place place = placer_find(maker->placer, seen->path);
        if (nofollow || place.slot < SLOT_ARGUMENT || *place.rest)
            return;
    }
    /* ld resolves each of its arguments as if it were a path, "-lgcc" too. */
    if (row.kind == ROW_ABSENT && seen->uses == USE_NOFOLLOW && *path_name(seen->path) == '-')
        return;

    struct place place = relative
                             ? (struct place){SLOT_CWD, path_below(seen->path, maker->build->cwd)}
                             : placer_reach(maker->placer, seen->path);
    row.slot = place.slot;
    row.path = row.kind == ROW_ABSENT ? shortest_absent(maker, seen->path, place.rest) : place.rest;
    if (nofollow && strlen(row.path) == strlen(place.rest))
        row.flags |= ROW_NOFOLLOW;
    if (look->executable && row.kind != ROW_DENIED)
        row.flags |= ROW_EXECUTABLE;
    if (!relative && (row.kind == ROW_FILE || row.kind == ROW_LINK) && !seen->searched)
        placer_note_file(maker->placer, seen->path);
    if (!relative && row.kind == ROW_FILE && nofollow)
        placer_note_resolved(maker->placer, seen->path);
    if (!relative && row.kind == ROW_FILE && shows_own_path(maker->build, seen->path))
        placer_tie(maker->placer, seen->path);
    ARENA_PUSH(&maker->build->arena, maker->rows.items, maker->rows.count, row);
}

static void add_rows(struct maker *maker, const struct seen *seen, bool relative)
{
    bool nofollow = seen->uses & USE_NOFOLLOW, link = seen->self.type == FILE_TYPE_LINK;
    if (nofollow)
        add_row(maker, seen, &seen->self, true, relative);
    if (seen->uses & USES_FOLLOWING && (link || !nofollow))
        add_row(maker, seen, &seen->target, false, relative);
}

void rows_write_manifest(struct build *build, struct placer *placer)
{
    struct maker maker = {build, placer};
    searches_add_rows(build, placer, &maker.rows);
    EACH_SEEN (&build->trace, seen)
        if (seen->relative && seen->target.type != FILE_TYPE_ABSENT &&
            strcmp(seen->path, build->cwd))
            placer_use(placer, SLOT_CWD);
    EACH_SEEN (&build->trace, seen) {
        if (!seen->dropped && seen->relative)
            add_rows(&maker, seen, true);
        if (!seen->dropped && seen->absolute)
            add_rows(&maker, seen, false);
    }
    if (build->native && !build->trace.native_cpu) { /* a wrapper or a response file asks for it */
        struct row cpu = {ROW_HOST, .path = FACT_CPU, .value = host_cpu(&build->arena)};
        ARENA_PUSH(&build->arena, maker.rows.items, maker.rows.count, cpu);
    }
    placer_add_ties(placer, &maker.rows);
    if (maker.rows.count > MAX_MANIFEST_ROWS)
        trace_give_up(&build->trace, REASON_TOO_LARGE, "the build touched over %d paths",
                      MAX_MANIFEST_ROWS);
    else
        manifest_encode(&build->arena, maker.rows.items, maker.rows.count, &build->product);
}
