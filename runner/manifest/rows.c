#include "runner/manifest/rows.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "runner/manifest/file_times.h"
#include "runner/manifest/names.h"
#include "runner/manifest/permissions.h"
#include "runner/manifest/sameness.h"
#include "runner/manifest/searches.h"
#include "runner/manifest/wrappers.h"

#include <assert.h>
#include <fcntl.h>

struct manifest_writer {
    struct build *build;
    struct relocation *relocation;
    struct row_list rows;
    struct sameness sameness;
    char folder[PATH_MAX]; /* the last folder found to exist */
};

/* A missing folder stands for everything in it, which saves a hit most of its look-ups. `subpath`
 * is the end of `path`. Returns the shortest start of `subpath` that is missing. */
static const char *shortest_absent(struct manifest_writer *writer, const char *path,
                                   const char *subpath)
{
    char *parent = arena_strdup(&writer->build->arena, path);
    size_t start = subpath - path, end = strlen(parent);
    for (;;) {
        char *slash = strrchr(parent, '/');
        if (!slash || (size_t)(slash - parent) <= start)
            break;
        *slash = '\0';
        if (path_below(writer->folder, parent))
            break;
        if (file_stat(AT_FDCWD, parent, 0).type != FILE_TYPE_ABSENT) {
            memcpy(writer->folder, parent, slash - parent + 1);
            break;
        }
        end = slash - parent;
    }
    return end > start ? arena_strndup(&writer->build->arena, subpath, end - start) : subpath;
}

static enum row_kind kind_of(const struct traced_path *traced, const struct file_info *info)
{
    switch (info->type) {
    case FILE_TYPE_REGULAR:
        if (!traced_path_is_read(traced))
            return ROW_PRESENT;
        return traced->hashed ? ROW_FILE : ROW_DENIED;
    case FILE_TYPE_FOLDER:
        if (!(traced->uses & USE_LIST))
            return ROW_FOLDER;
        return traced->hashed ? ROW_LISTING : ROW_DENIED;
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

static void add_row(struct manifest_writer *writer, const struct traced_path *traced,
                    const struct file_info *info, bool nofollow, bool relative)
{
    struct row row = {
        .kind = kind_of(traced, info), .value = traced->link, .digest = traced->digest.bytes};
    if (!relative && (row.kind == ROW_FOLDER || row.kind == ROW_LINK) &&
        relocation_leads_to_slot(writer->relocation, traced->path)) {
        /* realpath() walked through this path. Only whether the slot's own folder exists can
         * matter. */
        struct slot_path location = relocation_find(writer->relocation, traced->path);
        bool probed = !nofollow || (row.kind == ROW_FOLDER && traced->uses & USE_PROBE);
        if (!probed || location.slot < SLOT_ARGUMENT || *location.subpath)
            return;
        nofollow = false;
    }
    /* ld resolves each of its arguments as if it were a path, "-lgcc" too. */
    if (row.kind == ROW_ABSENT && traced->uses == USE_NOFOLLOW && *path_name(traced->path) == '-')
        return;

    struct slot_path location;
    if (relative)
        location = (struct slot_path){.slot = SLOT_CWD,
                                      .subpath = path_below(traced->path, writer->build->cwd)};
    else
        location = relocation_note_row(writer->relocation, traced->path);
    row.slot = location.slot;
    row.path = row.kind == ROW_ABSENT ? shortest_absent(writer, traced->path, location.subpath)
                                      : location.subpath;
    if (nofollow && strlen(row.path) == strlen(location.subpath))
        row.flags |= ROW_NOFOLLOW;
    if (info->executable && row.kind != ROW_DENIED)
        row.flags |= ROW_EXECUTABLE;
    if (!relative && (row.kind == ROW_FILE || row.kind == ROW_LINK) && !traced->searched)
        relocation_note_file(writer->relocation, traced->path);
    if (!relative && row.kind == ROW_FILE && nofollow)
        relocation_note_resolved(writer->relocation, traced->path);
    if (!relative && nofollow && info->type == FILE_TYPE_REGULAR && !traced->operand)
        relocation_note_real_path(writer->relocation, traced->path);
    sameness_note(&writer->sameness, &row, traced, info);
    ARENA_PUSH(&writer->build->arena, writer->rows.items, writer->rows.count, row);
    permissions_add_path_rows(&writer->build->arena, traced, row, &writer->rows);
}

static void add_rows(struct manifest_writer *writer, const struct traced_path *traced,
                     bool relative)
{
    bool nofollow = traced->uses & USE_NOFOLLOW, link = traced->self.type == FILE_TYPE_LINK;
    if (nofollow)
        add_row(writer, traced, &traced->self, true, relative);
    if (traced->uses & USES_FOLLOWING && (link || !nofollow))
        add_row(writer, traced, &traced->target, false, relative);
}

void rows_write_manifest(struct build *build, struct relocation *relocation)
{
    assert(!build->trace.uncached);
    struct manifest_writer writer = {
        .build = build, .relocation = relocation, .sameness.identities.arena = &build->arena};
    searches_add_rows(build, relocation, &writer.rows);
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced->relative && traced->target.type != FILE_TYPE_ABSENT &&
            strcmp(traced->path, build->cwd))
            relocation_use(relocation, SLOT_CWD);
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!traced->dropped && traced->relative)
            add_rows(&writer, traced, true);
        if (!traced->dropped && traced->absolute)
            add_rows(&writer, traced, false);
    }
    /* -march=native came from a wrapper or a response file, so the key lacks the CPU. */
    if (build->mentions_native && !build->trace.native_cpu) {
        struct row cpu = {.kind = ROW_HOST, .path = FACT_CPU, .value = host_cpu(&build->arena)};
        ARENA_PUSH(&build->arena, writer.rows.items, writer.rows.count, cpu);
    }
    sameness_add_rows(&writer.sameness, build, &writer.rows);
    permissions_add_host_rows(&build->trace, &writer.rows);
    file_times_add_rows(build, &writer.rows);
    wrappers_add_rows(build, &writer.rows);
    names_add_rows(build, relocation, &writer.rows);
    relocation_add_ties(relocation, &writer.rows);
    if (writer.rows.count > MAX_MANIFEST_ROWS)
        trace_mark_uncached(&build->trace, REASON_TOO_LARGE, "the build touched over %d paths",
                            MAX_MANIFEST_ROWS);
    else
        manifest_encode(&build->arena, writer.rows.items, writer.rows.count, &build->product);
}
