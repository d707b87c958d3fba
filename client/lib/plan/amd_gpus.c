#include "client/lib/plan/amd_gpus.h"

#include "base/files.h"
#include "base/text.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_PROPERTY_BYTES = 64 * 1024
};

/* `text` has a line "NAME NUMBER" for each property, and starts with a line feed. */
static unsigned long property(struct arena *arena, const char *text, const char *name)
{
    const char *label = arena_printf(arena, "\n%s ", name), *found = strstr(text, label);
    return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

/* A container sees every GPU of the host in /sys, but can open only its own. */
static void add_node(struct arena *arena, const char *path, struct strings *gpus)
{
    struct buf text = {0};
    struct error ignored; /* a compiler cannot read it either */
    buf_puts(&text, "\n");
    read_file(path, MOST_PROPERTY_BYTES, &text, &ignored);
    const char *lines = buf_text(&text);
    if (property(arena, lines, "simd_count")) { /* else it is a processor */
        const char *device =
            arena_printf(arena, "/dev/dri/renderD%lu", property(arena, lines, "drm_render_minor"));
        strings_add(arena, gpus,
                    arena_printf(arena, "AMD %lu device %lu capability %lu%s",
                                 property(arena, lines, "gfx_target_version"),
                                 property(arena, lines, "device_id"),
                                 property(arena, lines, "capability"),
                                 access(device, R_OK | W_OK) ? " closed" : ""));
    }
    arena->failed |= text.failed;
    buf_free(&text);
}

/* With `only_empty`, a variable counts only if it hides every GPU. */
static void add_variables(struct arena *arena, const char *const *names, bool only_empty,
                          struct strings *lines)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && (!only_empty || !*value || *value == '-'))
            strings_add(arena, lines, arena_printf(arena, "%s=%s", *names, value));
    }
}

char *amd_gpus(struct arena *arena)
{
    static const char *const choosing[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                           "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", NULL};
    static const char *const overriding[] = {"HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", NULL};
    struct strings gpus = {0};
    glob_t nodes;
    if (glob("/sys/class/kfd/kfd/topology/nodes/*/properties", 0, NULL, &nodes) == 0) {
        for (size_t i = 0; i < nodes.gl_pathc; i++)
            add_node(arena, nodes.gl_pathv[i], &gpus);
        globfree(&nodes);
    }
    if (!gpus.count)
        return arena_strdup(arena, "");
    bool all_same = true;
    for (size_t i = 1; i < gpus.count; i++)
        all_same &= !strcmp(gpus.items[i], gpus.items[0]);
    struct strings lines = {0};
    for (size_t i = 0; i < (all_same ? 1 : gpus.count); i++)
        strings_add(arena, &lines, gpus.items[i]);
    add_variables(arena, choosing, all_same, &lines);
    add_variables(arena, overriding, false, &lines);
    return strings_join(arena, lines.items, lines.count, ", ");
}
