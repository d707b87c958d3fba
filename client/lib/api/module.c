#include "client/lib/api/module.h"

#include "base/text.h"
#include "client/lib/plan/environment.h"
#include "client/lib/plan/planner.h"
#include "toolchain/arguments.h"
#include "toolchain/compiler.h"
#include "toolchain/family.h"

#include <limits.h>

#define WORK "${3}"
_Static_assert(SLOT_WORK == 3, "WORK spells the number of SLOT_WORK");

/* Compilers make the names of their temporary files from a source's. */
enum {
    LONGEST_SOURCE_NAME = 160,
    HASH_DIGITS = 16
};

struct module_planner {
    struct plan *plan;
    const kc_request *request;
    enum language language;
    struct strings compiler;
    struct strings options;  /* libraries, folders, and the caller's flags */
    const char *host_prefix; /* the family's host_option_prefix, or NULL */
    bool detached;           /* no argument depends on the working folder */
    bool sent;               /* a source or header comes from memory */
};

/* Shortens a file name that is too long, keeping apart names that differ. */
static char *fit_name(struct arena *arena, const char *stem, size_t size, const char *suffix,
                      size_t most)
{
    if (size + strlen(suffix) <= most || strlen(suffix) + HASH_DIGITS + 1 > most)
        return arena_printf(arena, "%.*s%s", (int)size, stem, suffix);
    struct digest digest = digest_of(stem, size);
    size_t kept = most - strlen(suffix) - HASH_DIGITS - 1;
    while (kept && (stem[kept] & 0xc0) == 0x80) /* within a character */
        kept--;
    return arena_printf(arena, "%.*s-%s%s", (int)kept, stem, hex(&digest, HASH_DIGITS / 2).text,
                        suffix);
}

static const char *sent_name(struct arena *arena, const struct request_source *source)
{
    const char *extension = strrchr(source->name, '.');
    if (source->header || strchr(source->name, '/'))
        return source->name;
    return fit_name(arena, source->name, extension - source->name, extension, LONGEST_SOURCE_NAME);
}

static bool read_sources(struct module_planner *module, struct error *error)
{
    const kc_request *request = module->request;
    struct plan *plan = module->plan;
    const char *first = NULL;
    for (const struct request_source *source = request->sources;
         source && source < request->sources + request->source_count; source++) {
        enum language language = LANGUAGE_C;
        if (!source->header && !language_of(source->name, &language, error))
            return false;
        if (source->text) {
            plan_add_source(plan, sent_name(&plan->arena, source), source->text, source->size);
        } else if (!plan_add_input(plan, source->name)) {
            error_set_errno(error, "read the source %s", source->name);
            if (error->code == ERR_SYSTEM)
                error->code = ERR_INVALID;
            return false;
        }
        if (language > module->language)
            module->language = language;
        module->sent |= source->text != NULL;
        module->detached &= source->text != NULL;
        if (!first && !source->header)
            first = path_name(source->name);
    }
    if (!first)
        return fail(error, ERR_INVALID, "a module needs a source");
    const char *name = request->name ? request->name : first,
               *suffix = request_field(request, KC_SUFFIX);
    size_t size = request->name ? strlen(name) : (size_t)(strrchr(name, '.') - name);
    if (request->name && (strchr(name, '/') || !*name || !strcmp(name, ".") || !strcmp(name, "..")))
        return fail(error, ERR_INVALID, "the name '%s' is not a plain file name", name);
    plan->label = plan->request.name =
        fit_name(&plan->arena, name, size, suffix ? suffix : ".so", NAME_MAX);
    return true;
}

/* A file's own name, such as libcuda.so.1 or libx.a, rather than the x of libx. */
static bool is_library_file(const char *name)
{
    const char *so = strstr(name, ".so");
    while (so && so[3 + strspn(so + 3, ".0123456789")])
        so = strstr(so + 1, ".so");
    return so || ends_with(name, ".a");
}

static void add_option(struct module_planner *module, const char *flag, const char *value,
                       size_t size)
{
    struct arena *arena = &module->plan->arena;
    char *option = arena_printf(arena, "%s%.*s", flag, (int)size, value);
    if (*flag == '-' && flag[1] == 'I' &&
        strings_contain(module->options.items, module->options.count, option))
        return;
    const char *previous =
        module->options.count ? module->options.items[module->options.count - 1] : "";
    module->detached &= argument_ignores_folder(option, previous);
    strings_add(arena, &module->options, option);
}

static void gather_options(struct module_planner *module)
{
    const kc_request *request = module->request;
    static const struct {
        kc_field field;
        const char *flag;
    } order[] = {{.field = KC_LIBRARY, .flag = "-l"},
                 {.field = KC_LIBRARY_DIR, .flag = "-L"},
                 {.field = KC_INCLUDE_DIR, .flag = "-I"},
                 {.field = KC_FLAG, .flag = ""}};
    for (size_t i = 0; i < COUNT(order); i++) {
        for (size_t j = 0; order[i].field == KC_FLAG && j < request->source_count; j++) {
            const char *path = request->sources[j].name;
            size_t folder = path_name(path) - path;
            if (!request->sources[j].text && request->options[KC_NO_SOURCE_FOLDER] <= 0)
                add_option(module, "-I", folder ? path : ".", folder > 1 ? folder - 1 : 1);
        }
        const struct strings *values = &request->fields[order[i].field];
        for (size_t j = 0; j < values->count; j++) {
            const char *value = values->items[j];
            bool file = order[i].field == KC_LIBRARY && is_library_file(value);
            add_option(module, file ? "-l:" : order[i].flag, value, strlen(value));
        }
    }
}

static void add_source_argument(struct module_planner *module, const struct request_source *source)
{
    struct plan *plan = module->plan;
    const char *name = source->text ? sent_name(&plan->arena, source) : source->name;
    bool in_work = source->text && !module->detached;
    if (!in_work && (*name == '-' || *name == '@'))
        name = arena_printf(&plan->arena, "./%s", name);
    planner_add_template(plan, arena_printf(&plan->arena, "%s%s", in_work ? WORK "/src/" : "",
                                            planner_template(plan, name)));
}

static void add_host_option(struct module_planner *module, const char *option)
{
    if (module->host_prefix)
        option = arena_printf(&module->plan->arena, "%s%s", module->host_prefix, option);
    planner_add_template(module->plan, option);
}

static void start_command(struct module_planner *module, const char *mode, enum language language)
{
    struct plan *plan = module->plan;
    planner_start_command(plan, module->compiler.items[0]);
    planner_add_arguments(plan, module->compiler.items + 1, module->compiler.count - 1);
    planner_add_template(plan, "-O3");
    planner_add_template(plan, mode);
    add_host_option(module, "-fPIC");
    add_host_option(module, "-Wno-psabi");
    if (language != LANGUAGE_C)
        planner_add_template(plan, "-std=c++17");
    if (module->sent)
        planner_add_template(plan, module->detached ? "-I." : "-I" WORK "/src");
    if (module->sent && !module->detached && !module->host_prefix) /* keeps __FILE__ the same */
        planner_add_template(plan, "-ffile-prefix-map=" WORK "/src/=");
}

/* In a module of two languages, each step leaves out what is only for the other. */
static void add_options(struct module_planner *module, enum language language, bool mixed)
{
    static const char *const linking[] = {"-l*", "-L*", "-Wl,*", "-shared", NULL};
    struct strings kept = {0};
    for (size_t i = 0; i < module->options.count; i++) {
        const char *option = module->options.items[i];
        bool for_other_language =
            language == LANGUAGE_C && option[1] && option[2] && matches_any(option, linking);
        if (starts_with(option, "-std="))
            for_other_language = !strstr(option, "++") != (language == LANGUAGE_C);
        if (!mixed || !for_other_language)
            strings_add(&module->plan->arena, &kept, option);
    }
    planner_add_arguments(module->plan, kept.items, kept.count);
}

/* A C++ driver would take a C source for C++, so a C source gets a step of its own. */
static bool needs_own_step(const struct module_planner *module, const struct request_source *source)
{
    return !source->header && module->language != LANGUAGE_C && !module->host_prefix &&
           ends_with(source->name, ".c");
}

/* hipcc puts "-x hip" before a source, and so would take an object after it for another. */
static void add_inputs(struct module_planner *module)
{
    struct plan *plan = module->plan;
    const kc_request *request = module->request;
    bool objects_first = module->language == LANGUAGE_HIP;
    for (size_t i = 0; i < request->source_count; i++) {
        if (needs_own_step(module, &request->sources[i]))
            planner_add_template(plan, arena_printf(&plan->arena, WORK "/tmp/%zu.o", i));
        else if (!request->sources[i].header && !objects_first)
            add_source_argument(module, &request->sources[i]);
    }
    for (size_t i = 0; objects_first && i < request->source_count; i++)
        if (!needs_own_step(module, &request->sources[i]) && !request->sources[i].header)
            add_source_argument(module, &request->sources[i]);
}

static void add_commands(struct module_planner *module)
{
    struct plan *plan = module->plan;
    const kc_request *request = module->request;
    bool mixed = false;
    for (size_t i = 0; i < request->source_count; i++) {
        if (!needs_own_step(module, &request->sources[i]))
            continue;
        mixed = true;
        start_command(module, "-c", LANGUAGE_C);
        planner_add_template(plan, "-xc");
        add_source_argument(module, &request->sources[i]);
        planner_add_template(plan, "-o");
        planner_add_template(plan, arena_printf(&plan->arena, WORK "/tmp/%zu.o", i));
        add_options(module, LANGUAGE_C, true);
    }
    start_command(module, "-shared", module->language);
    add_inputs(module);
    struct buf output = {0};
    buf_puts(&output, WORK "/out/");
    template_quote(&output, plan->request.name, strlen(plan->request.name));
    plan->arena.failed |= output.failed;
    planner_add_template(plan, "-o");
    planner_add_template(plan, buf_text(&output));
    buf_free(&output);
    add_options(module, module->language, mixed);
}

static bool names_no_gpu(const struct compiler_family *family, struct strings arguments)
{
    const char *const *options = family->lists[LIST_NAMED_GPU_OPTIONS];
    for (size_t i = 0; options && i < arguments.count; i++)
        if (matches_any(arguments.items[i], options))
            return false;
    return options;
}

bool module_plan(struct plan *plan, const kc_request *request, struct error *error)
{
    struct module_planner module = {
        .plan = plan, .request = request, .detached = !environment_is_relative()};
    if (!read_sources(&module, error))
        return false;
    if (!compiler_find(&plan->arena, module.language, request_field(request, KC_COMPILER),
                       &module.compiler, error))
        return false;
    gather_options(&module);
    struct strings arguments = {0};
    const struct compiler_family *family = family_for_module(module.language, module.compiler);
    module.host_prefix = family->host_option_prefix;
    for (size_t i = 1; i < module.compiler.count; i++) {

        module.detached &=
            argument_ignores_folder(module.compiler.items[i], module.compiler.items[i - 1]);
        strings_add(&plan->arena, &arguments, module.compiler.items[i]);
    }
    for (size_t i = 0; i < module.options.count; i++)
        strings_add(&plan->arena, &arguments, module.options.items[i]);
    plan->native_gpu = names_no_gpu(family, arguments);
    if (!planner_prepare(plan, arguments.items, arguments.count, module.detached, error))
        return false;
    add_commands(&module);
    return true;
}
