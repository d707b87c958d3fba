/* The prefix maps of a build's commands, and the files whose names they make alike for all callers.
 */
#ifndef RUNNER_MANIFEST_PREFIX_MAPS_H
#define RUNNER_MANIFEST_PREFIX_MAPS_H

#include "runner/exec/build.h"
#include "runner/manifest/relocation.h"

struct prefix_maps {
    struct prefix_map *items;
    size_t count;
    bool fixed; /* one has an absolute OLD that is in no slot */
};

/* Those of -ffile-prefix-map=, and of the narrower `option`. */
struct prefix_maps prefix_maps_find(struct build *build, const char *option);

bool prefix_maps_rename(const struct prefix_maps *maps, const char *path);

/* Whether the maps give the file the same name for every caller with this key. */
bool prefix_maps_cover(const struct prefix_maps *maps, const struct relocation *relocation,
                       const char *path);

/* Ties each slot that is in a map's NEW. */
void prefix_maps_scan_targets(const struct prefix_maps *maps, struct relocation *relocation);

#endif
