/* Decides which slot each path belongs to, and which slots an entry must stay tied to.
 *
 * A path below a slot is taken to have come from that slot, so that another caller checks its own
 * folder instead. Where the path may have had another origin, a tie keeps the guess safe:
 *   - an input, output or message contains the slot's value;
 *   - hidden_paths.h finds a way for the path that no search can follow;
 *   - the slot lies inside another, and the inputs name each folder between the two;
 *   - the inputs contain a path through ".." from another slot to a file that was read;
 *   - a file outside every slot was read, which ".." from the nearest slot may have reached. */
#ifndef RUNNER_MANIFEST_RELOCATION_H
#define RUNNER_MANIFEST_RELOCATION_H

#include "proto/manifest.h"
#include "proto/slots.h"

struct relocation;

/* A path as a slot and the part below it. With SLOT_NONE, `subpath` is the whole path. */
struct slot_path {
    size_t slot;
    const char *subpath; /* points into the path */
    bool real;           /* the path starts with the slot's real path */
};

struct relocation *relocation_new(struct slots *slots); /* in the slots' arena, or NULL */

/* For an absolute path. relocation_note_row() also notes that the manifest has a row for it. */
struct slot_path relocation_find(const struct relocation *relocation, const char *path);
struct slot_path relocation_note_row(struct relocation *relocation, const char *path);
char *relocation_template(struct relocation *relocation, const char *path);

/* Whether the path is a slot's value or a folder above one. */
bool relocation_leads_to_slot(const struct relocation *relocation, const char *path);

/* Notes that the build may have composed paths from this slot: CWD and HOME count only after this
 * call. */
void relocation_use(struct relocation *relocation, size_t slot);

/* Notes that the build read the file at this absolute path. */
void relocation_note_file(struct relocation *relocation, const char *path);

/* Notes that realpath() may have made this absolute path, as gcc does for system headers. The ".."
 * that led here from another slot is then gone from it. */
void relocation_note_resolved(struct relocation *relocation, const char *path);

/* Ties the entry to the slot that this absolute path is in. */
void relocation_tie(struct relocation *relocation, const char *path);

/* Notes that realpath() may have been asked for the file at this absolute path. */
void relocation_note_real_path(struct relocation *relocation, const char *path);

/* Notes that an output may show this absolute path through a prefix map. */
void relocation_note_shown(struct relocation *relocation, const char *path);

/* Notes a source that an argument names. */
void relocation_note_source(struct relocation *relocation, const char *path, const char *real);

enum tie_reach {
    TIE_NESTING = 1, /* how the slots lie in each other */
    TIE_INPUTS = 2,  /* each slot in which the build looked at an absolute path */
    TIE_SOURCES = 4, /* the real path of each source */
    TIE_OUTPUTS = 8  /* every slot, and the working folder */
};

void relocation_tie_all(struct relocation *relocation, enum tie_reach reach);
unsigned relocation_reach(const struct relocation *relocation); /* of all such calls so far */

/* Whether this absolute path is in no slot, or in one that is tied for a cause of its own. */
bool relocation_is_tied(const struct relocation *relocation, const char *path);

/* Leaves out TIE_SOURCES and TIE_OUTPUTS, for KERNCACHE_RELOCATE=force. */
void relocation_force(struct relocation *relocation);

/* As relocation_scan_input(), for a path in an ELF file, such as that of DT_RUNPATH. */
void relocation_scan_search_path(struct relocation *relocation, const char *text, size_t size);

/* These find the slots' values in a text that the build read, or in anything that it wrote. */
void relocation_scan_input(struct relocation *relocation, const char *text, size_t size);
void relocation_scan_output(struct relocation *relocation, const char *text, size_t size);

/* Appends a depfile as a template. */
void relocation_template_depfile(struct relocation *relocation, const char *text, size_t size,
                                 struct buf *out);

struct row_list {
    struct row *items;
    size_t count;
};

/* Call last, after every row was noted. */
void relocation_add_ties(struct relocation *relocation, struct row_list *rows);

#endif
