/* Decides which slot each path belongs to, and which slots an entry must stay tied to.
 *
 * A path below a slot is taken to have come from that slot, so that another caller checks its own
 * folder instead. Where the path may have had another origin, a tie keeps the guess safe:
 *   - an input, output or message spells the slot's value out;
 *   - a source in the slot uses __FILE__;
 *   - the slot lies inside another, and the inputs spell the names that lead from there to it;
 *   - the inputs spell a way through ".." from another slot to a file that was read;
 *   - a file outside every slot was read, which ".." from the nearest slot may have reached. */
#ifndef RUNNER_MANIFEST_RELOCATION_H
#define RUNNER_MANIFEST_RELOCATION_H

#include "proto/manifest.h"
#include "proto/slots.h"

struct placer;

struct place {
    size_t slot;
    const char *rest; /* points into the path */
    bool real;        /* it was spelled with the slot's real path */
};

struct placer *placer_new(struct slots *slots); /* in the slots' arena, or NULL */

/* For an absolute path. placer_reach() also notes that the manifest has a row for it. */
struct place placer_find(const struct placer *placer, const char *path);
struct place placer_reach(struct placer *placer, const char *path);
char *placer_template(struct placer *placer, const char *path);

/* Whether the path is a slot's value or lies on the way to one. */
bool placer_leads_to_slot(const struct placer *placer, const char *path);

/* Notes that the build may have composed paths from this slot: CWD and HOME need to be told. */
void placer_use(struct placer *placer, size_t slot);

/* Notes that the build read the file at this absolute path. */
void placer_note_file(struct placer *placer, const char *path);

/* Notes that realpath() may have made this absolute path, as gcc does for system headers. The ".."
 * that led here from another slot is then gone from it. */
void placer_note_resolved(struct placer *placer, const char *path);

/* Ties the entry to the slot that this absolute path is in. */
void placer_tie(struct placer *placer, const char *path);

void placer_scan_input(struct placer *placer, const char *text, size_t size);
void placer_scan_output(struct placer *placer, const char *text, size_t size);

/* Appends a depfile as a template. */
void placer_template_depfile(struct placer *placer, const char *text, size_t size, struct buf *out);

struct rows {
    struct row *items;
    size_t count;
};

void placer_add_ties(struct placer *placer, struct rows *rows);

#endif
