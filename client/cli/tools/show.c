/* kerncache show */
#include "base/clock.h"
#include "base/text.h"
#include "client/cli/tools/detail.h"
#include "client/cli/tools/entry_fields.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/text_table.h"
#include "proto/template_text.h"

enum {
    MOST_INPUTS = 20,
    MOST_LINES = 20
};

/* Fields of one or more lines, whose name is given once. */
struct field_list {
    struct text_table table;
    const char *name;
    bool has_slots;
};

static void add(struct field_list *fields, const char *name, const char *text)
{
    static const char *const slots[] = {"<cwd>", "<home>", "<work>", "<folder"};
    text_table_row(&fields->table, strcmp(name, fields->name) ? name : "", text);
    fields->name = name;
    for (size_t i = 0; i < COUNT(slots); i++)
        fields->has_slots |= strstr(text, slots[i]) != NULL;
}

static char *time_text(struct arena *arena, uint64_t ms)
{
    char text[64] = "";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(ms / 1000)}, &parts))
        strftime(text, sizeof text, "%F %T %Z", &parts);
    return arena_printf(arena, "%s (%s)", text, human_age(arena, wall_ms() - ms));
}

static void add_summary(struct field_list *fields, const Admin__Summary *entry)
{
    struct arena *arena = fields->table.arena;
    add(fields, "Key", key_text(arena, entry->key, DIGEST_SIZE));
    add(fields, "Label", entry->label);
    add(fields, "Kind",
        arena_printf(arena, "%s, by %s", selection_entry_kind(entry), entry->program));
    add(fields, "Scope",
        arena_printf(arena, "%s%s", entry->scope, entry->pinned ? ", pinned" : ""));
    add(fields, "Size", human_size(arena, entry->size));
    add(fields, "Cost",
        arena_printf(arena, "%s%s%s", human_duration(arena, entry->cost_ms),
                     entry->peak_memory ? ", with a peak of " : "",
                     entry->peak_memory ? human_size(arena, entry->peak_memory) : ""));
    add(fields, "Created", time_text(arena, entry->created_ms));
    add(fields, "Used", time_text(arena, entry->used_ms));
    add(fields, "Hits", human_count(arena, entry->hits));
}

static void add_description(struct field_list *fields, const Admin__Summary *entry)
{
    struct arena *arena = fields->table.arena;
    const Wire__Description *description = entry_description(arena, entry);
    for (size_t i = 0; description && i < description->n_fields; i++) {
        const Wire__Field *field = description->fields[i];
        add(fields, "Fields", arena_printf(arena, "%s: %s", field->name, field_text(arena, field)));
    }
}

static void add_request(struct field_list *fields, const Wire__Request *request)
{
    struct arena *arena = fields->table.arena;
    for (size_t i = 0; i < request->n_commands; i++) {
        struct strings words = {0};
        for (size_t j = 0; j < request->commands[i]->n_argv; j++) {
            char *word = describe_template(arena, request->commands[i]->argv[j], NULL, true);
            strings_add(arena, &words,
                        *word && !strchr(word, ' ') ? word : arena_printf(arena, "'%s'", word));
        }
        add(fields, "Command", strings_join(arena, words.items, words.count, " "));
    }
    for (size_t i = 0; i < request->n_environment; i++)
        add(fields, "Variables", describe_template(arena, request->environment[i], NULL, true));
    for (size_t i = 0; i < request->n_sources; i++)
        add(fields, "Sent", request->sources[i]->name);
    for (size_t i = 0; i < request->n_facts; i++)
        add(fields, "Facts",
            arena_printf(arena, "%s%s%s", request->facts[i]->name,
                         *request->facts[i]->value ? ": " : "",
                         describe_template(arena, request->facts[i]->value, NULL, true)));
}

static void add_inputs(struct field_list *fields, const struct detail *detail, bool all)
{
    struct arena *arena = fields->table.arena;
    size_t counts[ROW_KINDS] = {0}, shown = 0;
    for (size_t i = 0; i < detail->input_count; i++) {
        const struct detail_input *input = &detail->inputs[i];
        counts[input->kind]++;
        bool notable = input->kind == ROW_TIE || (input->kind == ROW_FILE && !input->system);
        if (!all && (!notable || shown == MOST_INPUTS))
            continue;
        shown++;
        bool hashed = input->kind == ROW_FILE || input->kind == ROW_LISTING;
        add(fields, "Inputs",
            arena_printf(arena, "%-7s  %s%s%s", input->type, input->path,
                         *input->value && !hashed ? " -> " : "", hashed ? "" : input->value));
    }
    if (shown < detail->input_count)
        add(fields, "Inputs",
            arena_printf(arena, "in all %zu read, %zu absent and %zu other; --all lists them",
                         counts[ROW_FILE], counts[ROW_ABSENT],
                         detail->input_count - counts[ROW_FILE] - counts[ROW_ABSENT]));
}

static void add_lines(struct field_list *fields, const char *name, bytes_t text, bool all)
{
    struct arena *arena = fields->table.arena;
    const char *at = text.len ? arena_strndup(arena, (const char *)text.data, text.len) : "";
    for (size_t lines = 0; *at && (all || lines < MOST_LINES); lines++) {
        size_t size = strcspn(at, "\n");
        add(fields, name, arena_strndup(arena, at, size));
        at += size + !!at[size];
    }
    if (*at)
        add(fields, name, "... --all prints the rest");
}

/* Returns whether it named a slot. */
static bool print_detail(struct arena *arena, const struct detail *detail, bool all)
{
    struct field_list fields = {{arena, "ll"}, ""};
    const Wire__Product *product = detail->product;
    add_summary(&fields, detail->summary);
    add_description(&fields, detail->summary);
    add_request(&fields, detail->request);
    add_inputs(&fields, detail, all);
    for (size_t i = 0; i < product->n_outputs; i++) {
        const Wire__Output *output = product->outputs[i];
        add(&fields, "Outputs",
            arena_printf(arena, "%s/%s (%s)%s%s", detail->folder, output->name,
                         human_size(arena, output->size), *output->path ? ", for " : "",
                         describe_template(arena, output->path, NULL, true)));
    }
    add_lines(&fields, "Printed", product->printed, all);
    add_lines(&fields, "Messages", product->diagnostics, all);
    text_table_print(&fields.table, stdout);
    return fields.has_slots;
}

static json_t *item_json(const void *details, size_t at)
{
    struct arena arena = {0};
    json_t *object = detail_json(&arena, (const struct detail *)details + at);
    if (arena.failed)
        json_decrefp(&object);
    arena_free(&arena);
    return object;
}

static int show(struct tool *tool)
{
    struct selection selection = {.with_fields = true};
    bool all = false, has_slots = false;
    int status = selection_parse(&selection, tool, (struct tool_option[]){{"all", &all}, {0}});
    if (status)
        return status;
    if (!tool->argc && !selection.filtered)
        return cli_usage("name a key or a filter");
    if (!selection_fetch(&selection, tool))
        return cli_fail(&tool->error);
    struct detail *details = NULL, detail;
    size_t count = 0;
    for (size_t i = 0; i < selection.count; i++) {
        if (!detail_fetch(&detail, tool, selection.entries[i]))
            return cli_fail(&tool->error);
        if (detail.request)
            ARENA_PUSH(&tool->arena, details, count, detail);
    }
    if (!count)
        return cli_fail(&(struct error){ERR_INVALID, .message = "there is no such entry"});
    if (tool->json)
        return json_print_each(details, count, item_json);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "\n" : "", stdout);
        has_slots |= print_detail(&tool->arena, &details[i], all);
    }
    if (has_slots)
        puts("\n<cwd>, <home> and <folderN> stand for each caller's own working folder, its home,\n"
             "and a folder that its command or variables name. <work> is the build's own folder.");
    return EXIT_OK;
}

int command_show(int argc, char **argv)
{
    return tool_run(show, argc, argv);
}
