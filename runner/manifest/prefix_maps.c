#include "runner/manifest/prefix_maps.h"

#include "base/text.h"
#include "toolchain/arguments.h"

struct prefix_map {
    const char *from, *to;
};

static void add_maps(struct build *build, const char *word, const char *narrower,
                     struct prefix_maps *maps)
{
    struct strings fields = strings_split(&build->arena, word, ',');
    for (size_t i = 0; i < fields.count; i++) {
        char *option = strstr(fields.items[i], "-ffile-prefix-map=");
        if (!option)
            option = strstr(fields.items[i], narrower);
        char *from = option ? strchr(option, '=') + 1 : NULL, *to = from ? strchr(from, '=') : NULL;
        if (!to)
            continue;
        *to = '\0';
        struct prefix_map map = {.from = template_expand(&build->slots, from),
                                 .to = template_expand(&build->slots, to + 1)};
        maps->fixed |= *from == '/' || !*from;
        if (map.from && map.to)
            ARENA_PUSH(&build->arena, maps->items, maps->count, map);
    }
}

struct prefix_maps prefix_maps_find(struct build *build, const char *option)
{
    struct prefix_maps maps = {0};
    const Wire__Request *request = build->request;
    for (size_t i = 0; i < request->n_commands; i++)
        for (size_t j = 0; j < request->commands[i]->n_argv; j++)
            if (argument_maps_paths(request->commands[i]->argv[j]))
                add_maps(build, request->commands[i]->argv[j], option, &maps);
    return maps;
}

bool prefix_maps_rename(const struct prefix_maps *maps, const char *path)
{
    for (size_t i = 0; i < maps->count; i++)
        if (starts_with(path, maps->items[i].from))
            return true;
    return false;
}

bool prefix_maps_cover(const struct prefix_maps *maps, const struct relocation *relocation,
                       const char *path)
{
    struct slot_path location = relocation_find(relocation, path);
    return !maps->fixed && location.slot >= SLOT_ARGUMENT && !location.real &&
           prefix_maps_rename(maps, path);
}

void prefix_maps_scan_targets(const struct prefix_maps *maps, struct relocation *relocation)
{
    for (size_t i = 0; i < maps->count; i++)
        relocation_scan_output(relocation, maps->items[i].to, strlen(maps->items[i].to));
}
