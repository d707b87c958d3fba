/* For a request with FACT_DEBUG: ties the entry unless the prefix maps give each file in the debug
 * information one name for all callers. A search of the output would not do: clang splits a path in
 * two, and a name that no map changed here may lie below another caller's map. */
#ifndef RUNNER_MANIFEST_DEBUG_PATHS_H
#define RUNNER_MANIFEST_DEBUG_PATHS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

/* For each source and header of any request with a prefix map, which also changes __FILE__. */
void debug_paths_scan_text(struct build *build, struct relocation *relocation, const char *path,
                           const char *text, size_t size);

/* Call after all other causes for a tie were noted. */
void debug_paths_tie(struct build *build, struct relocation *relocation);

#endif
