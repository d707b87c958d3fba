/* The scanners that meet users' text: templates, paths, time macros, depfiles and spelled slots. */
#include "base/text.h"
#include "runner/manifest/relocation.h"
#include "runner/manifest/time_macros.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    struct arena arena = {0};
    struct slots slots = {&arena, (char *[]){"", "/no/a", "/no", "", "/no/a/b c", "/no/$"}, 6};
    struct relocation *relocation = relocation_new(&slots);
    relocation_scan_input(relocation, text, size);
    time_macros_in(text, size, true);

    /* A depfile that is expanded where it was made comes back as it was. */
    struct buf template = {0}, back = {0};
    relocation_template_depfile(relocation, text, size, &template);
    if (!template_expand_to(&back, &slots, buf_text(&template), template.size, quote_for_make) ||
        back.size != size || memcmp(buf_text(&back), text, size))
        abort();

    char *string = arena_strndup(&arena, text, size);
    template_expand(&slots, string);
    text_escape(&back, string);
    path_tidy(string);
    is_plain_path(string);
    relocation_add_ties(relocation, &(struct row_list){0});
    buf_free(&template);
    buf_free(&back);
    arena_free(&arena);
    return 0;
}
