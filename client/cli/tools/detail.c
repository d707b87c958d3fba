#include "client/cli/tools/detail.h"

#include "proto/slots.h"
#include "proto/template_text.h"

static struct detail_input input_of(struct arena *arena, const struct row *row)
{
    static const char *const types[ROW_KINDS] = {
        [ROW_TIE] = "tie",         [ROW_HOST] = "host",         [ROW_SEARCH] = "search",
        [ROW_ABSENT] = "absent",   [ROW_DENIED] = "denied",     [ROW_FOLDER] = "folder",
        [ROW_PRESENT] = "present", [ROW_SPECIAL] = "special",   [ROW_LINK] = "link",
        [ROW_FILE] = "file",       [ROW_LISTING] = "listing",   [ROW_RESOLVED] = "resolved",
        [ROW_TWIN] = "twin",       [ROW_IDENTITY] = "identity", [ROW_ACCESS] = "access",
        [ROW_TYPES] = "types"};
    struct detail_input input = {row->kind, types[row->kind], .value = ""};
    input.path = arena_printf(arena, "%s%s%s", describe_slot(arena, row->slot, true),
                              row->slot != SLOT_NONE && *row->path ? "/" : "", row->path);
    input.system = row->slot == SLOT_NONE && is_system_path(row->path);
    if (row->kind == ROW_FILE || row->kind == ROW_LISTING)
        input.value = arena_strdup(arena, hex(row->digest, DIGEST_SIZE).text);
    else if (row->kind == ROW_TIE || row->kind == ROW_SEARCH)
        input.value = describe_template(arena, row->value, NULL, true);
    else
        input.value = arena_strdup(arena, row->value);
    return input;
}

bool detail_fetch(struct detail *detail, struct tool *tool, const Admin__Summary *summary)
{
    struct arena *arena = &tool->arena;
    Admin__Id id = ADMIN__ID__INIT;
    id.id = summary->id;
    *detail = (struct detail){summary};
    const Admin__Detail *reply = tool_call(tool, "show", &id.base, &admin__detail__descriptor);
    if (!reply || !reply->entry.len)
        return reply;
    const Wire__Entry *entry = message_unpack(arena, &wire__entry__descriptor, reply->entry);
    if (!entry || !entry->request || !entry->product)
        return fail(&tool->error, ERR_PROTOCOL, "the reply to 'show' is malformed");
    *detail = (struct detail){summary, entry->request, entry->product, reply->folder};
    struct manifest_reader reader;
    manifest_open(&reader, entry->product);
    for (struct row row; manifest_next(&reader, &row);)
        ARENA_PUSH(arena, detail->inputs, detail->input_count, input_of(arena, &row));
    if (reader.malformed)
        return fail(&tool->error, ERR_PROTOCOL, "the entry's manifest is from a newer release");
    return true;
}

static json_t *template_json(struct arena *arena, const char *template)
{
    return json_lossy(describe_template(arena, template, NULL, true));
}

static json_t *templates_json(struct arena *arena, char *const *templates, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, template_json(arena, templates[i]));
    return array;
}

static json_t *bytes_json(bytes_t text)
{
    return json_lossy_n(text.len ? (const char *)text.data : "", text.len);
}

/* Sets a field to a new array, which stays the object's. */
static json_t *add_array(json_t *object, const char *name)
{
    json_object_set_new(object, name, json_array());
    return json_object_get(object, name);
}

static void add_request(json_t *object, struct arena *arena, const Wire__Request *request)
{
    json_t *array = add_array(object, "commands");
    for (size_t i = 0; i < request->n_commands; i++)
        json_array_append_new(
            array, templates_json(arena, request->commands[i]->argv, request->commands[i]->n_argv));
    json_object_set_new(object, "environment",
                        templates_json(arena, request->environment, request->n_environment));
    array = add_array(object, "sources");
    for (size_t i = 0; i < request->n_sources; i++)
        json_array_append_new(array,
                              json_pack("{so so}", "name", json_lossy(request->sources[i]->name),
                                        "digest", key_json(request->sources[i]->digest)));
    array = add_array(object, "facts");
    for (size_t i = 0; i < request->n_facts; i++)
        json_array_append_new(array,
                              json_pack("{so so}", "name", json_lossy(request->facts[i]->name),
                                        "value", template_json(arena, request->facts[i]->value)));
}

json_t *detail_json(struct arena *arena, const struct detail *detail)
{
    const Wire__Product *product = detail->product;
    json_t *object = selection_entry_json(detail->summary);
    json_object_set_new(object, "folder", json_lossy(detail->folder));
    add_request(object, arena, detail->request);
    json_t *array = add_array(object, "inputs");
    for (size_t i = 0; i < detail->input_count; i++) {
        const struct detail_input *input = &detail->inputs[i];
        json_array_append_new(array, json_pack("{ss so so}", "type", input->type, "path",
                                               json_lossy(input->path), "value",
                                               json_lossy(input->value)));
    }
    array = add_array(object, "outputs");
    for (size_t i = 0; i < product->n_outputs; i++) {
        const Wire__Output *output = product->outputs[i];
        json_array_append_new(
            array, json_pack("{so so sI sI so}", "name", json_lossy(output->name), "written_to",
                             template_json(arena, output->path), "bytes", (json_int_t)output->size,
                             "mode", (json_int_t)output->mode, "digest", key_json(output->digest)));
    }
    json_object_set_new(object, "printed", bytes_json(product->printed));
    json_object_set_new(object, "diagnostics", bytes_json(product->diagnostics));
    return object;
}
