#include "client/lib/api/nvrtc.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/plan/planner.h"
#include "toolchain/nvrtc_files.h"

#include <dlfcn.h>
#include <link.h>

_Static_assert(SLOT_WORK == 3, "add_command() spells the number of SLOT_WORK");

/* The paths of NVRTC's libraries in this process. */
struct loaded_libraries {
    struct arena *arena;
    struct strings compilers, builtins;
};

static int note_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct loaded_libraries *loaded = data;
    const char *name = path_name(library->dlpi_name);
    if (starts_with(name, NVRTC_BUILTINS))
        strings_add(loaded->arena, &loaded->builtins, library->dlpi_name);
    else if (starts_with(name, "libnvrtc"))
        strings_add(loaded->arena, &loaded->compilers, library->dlpi_name);
    return 0;
}

/* The library that dlopen() would give for this name, if it is loaded. */
static const char *find_by_name(struct arena *arena, const char *name)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    struct link_map *map;
    const char *path =
        dlinfo(handle, RTLD_DI_LINKMAP, &map) ? NULL : arena_strdup(arena, map->l_name);
    dlclose(handle);
    return path;
}

static bool choose_library(const struct loaded_libraries *loaded, const char *chosen,
                           const char **path, struct error *error)
{
    const struct strings *compilers = &loaded->compilers;
    if (chosen) {
        *path = strchr(chosen, '/') ? chosen : find_by_name(loaded->arena, chosen);
        if (!*path)
            return fail(error, ERR_INVALID, "%s is not loaded: load it, or give its path", chosen);
        return true;
    }
    if (!compilers->count)
        return fail(error, ERR_INVALID, "no libnvrtc is loaded: load one, or give its path");
    if (compilers->count > 1)
        return fail(error, ERR_INVALID, "both %s and %s are loaded: name one", compilers->items[0],
                    compilers->items[1]);
    *path = compilers->items[0];
    return true;
}

/* The compiler, and then the loaded builtins that kerncache-nvrtc would not find beside it. A
 * search path such as $ORIGIN/../../nvidia/lib leaves ".." in a path, which would keep it from
 * moving. */
static bool find_libraries(struct plan *plan, const kc_request *request, struct strings *paths,
                           struct error *error)
{
    struct arena *arena = &plan->arena;
    struct loaded_libraries loaded = {.arena = arena};
    dl_iterate_phdr(note_library, &loaded);
    const char *compiler;
    if (!choose_library(&loaded, request_field(request, KC_COMPILER), &compiler, error))
        return false;
    compiler = path_with_real_folder(arena, compiler);
    if (!plan_add_input(plan, compiler)) {
        error_set_errno(error, "read the library %s", compiler);
        error->code = ERR_INVALID;
        return false;
    }
    strings_add(arena, paths, compiler);
    size_t folder = path_name(compiler) - compiler;
    for (size_t i = 0; i < loaded.builtins.count; i++) {
        const char *path = path_with_real_folder(arena, loaded.builtins.items[i]);
        if (path_name(path) != path + folder || strncmp(path, compiler, folder))
            strings_add(arena, paths, path);
    }
    return true;
}

static void add_list(struct plan *plan, const char *file, struct strings items)
{
    struct buf text = {0};
    for (size_t i = 0; i < items.count; i++)
        buf_add(&text, items.items[i], strlen(items.items[i]) + 1);
    plan_add_source(plan, file, buf_text(&text), text.size);
    plan->arena.failed |= text.failed;
    buf_free(&text);
}

static bool add_sources(struct plan *plan, const kc_request *request, struct error *error)
{
    struct arena *arena = &plan->arena;
    const struct request_source *program = NULL;
    for (size_t i = 0; i < request->source_count; i++) {
        if (request->sources[i].header)
            continue;
        if (program)
            return fail(error, ERR_INVALID, "NVRTC takes one source, not both %s and %s",
                        program->name, request->sources[i].name);
        program = &request->sources[i];
    }
    if (!program)
        return fail(error, ERR_INVALID, "NVRTC needs a source");
    struct strings names = {0};
    strings_add(arena, &names, program->name);
    plan_add_source(plan, NVRTC_SOURCE, program->text, program->size);
    for (size_t i = 0; i < request->source_count; i++) {
        const struct request_source *source = &request->sources[i];
        if (!source->header)
            continue;
        plan_add_source(plan, arena_printf(arena, NVRTC_HEADER, names.count - 1), source->text,
                        source->size);
        strings_add(arena, &names, source->name);
    }
    add_list(plan, NVRTC_NAMES, names);
    add_list(plan, NVRTC_EXPRESSIONS, request->fields[KC_NAME_EXPRESSION]);
    const char *label = request_field(request, KC_LABEL);
    plan->label = arena_strndup(arena, label ? label : path_name(program->name), MAX_NAME_BYTES);
    return true;
}

static struct strings gather_options(struct arena *arena, const kc_request *request)
{
    const struct strings *folders = &request->fields[KC_INCLUDE_DIR];
    const struct strings *flags = &request->fields[KC_FLAG];
    struct strings options = {0};
    for (size_t i = 0; i < folders->count; i++)
        strings_add(arena, &options, arena_printf(arena, "-I%s", folders->items[i]));
    for (size_t i = 0; i < flags->count; i++)
        strings_add(arena, &options, flags->items[i]);
    return options;
}

static bool add_command(struct plan *plan, struct strings libraries, struct strings options,
                        struct error *error)
{
    char program[PATH_MAX];
    if (!installed_path(program, INSTALLED_HELPERS "/" NVRTC_PROGRAM, error))
        return false;
    planner_start_command(plan, program);
    planner_add_template(plan, "${3}");
    planner_add_arguments(plan, libraries.items, libraries.count);
    planner_add_template(plan, "--");
    planner_add_arguments(plan, options.items, options.count);
    return true;
}

bool nvrtc_plan(struct plan *plan, const kc_request *request, struct error *error)
{
    plan->request.name = (char *)"nvrtc";
    plan->builds_here = true;
    plan_add_fact(plan, FACT_OUTPUTS, "");
    if (!add_sources(plan, request, error))
        return false;
    struct strings libraries = {0}, options = gather_options(&plan->arena, request);
    if (!find_libraries(plan, request, &libraries, error))
        return false;
    /* Never detached: NVRTC looks for headers in the working folder. */
    if (!planner_prepare(plan, options.items, options.count, false, error))
        return false;
    return add_command(plan, libraries, options, error);
}
