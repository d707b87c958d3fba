#include "proto/template_text.h"

#include "base/text.h"
#include "proto/slots.h"

#include <stdlib.h>

char *describe_slot(struct arena *arena, size_t slot, bool numbered)
{
    static char *const names[SLOT_ARGUMENT] = {
        [SLOT_NONE] = "", [SLOT_CWD] = "<cwd>", [SLOT_HOME] = "<home>", [SLOT_WORK] = "<work>"};
    if (slot < SLOT_ARGUMENT)
        return names[slot];
    return numbered ? arena_printf(arena, "<folder%zu>", slot - SLOT_ARGUMENT + 1) : "<folder>";
}

char *describe_template(struct arena *arena, const char *template, const Wire__Context *context,
                        bool numbered)
{
    struct buf text = {0};
    for (const char *at = template; *at;) {
        const char *digits = starts_with(at, "${") ? at + 2 + (at[2] == 'r') : "";
        size_t size = strspn(digits, "0123456789");
        if (size && digits[size] == '}') {
            size_t slot = strtoul(digits, NULL, 10);
            bool known = context && slot < context->n_slots && *context->slots[slot];
            buf_puts(&text, known ? context->slots[slot] : describe_slot(arena, slot, numbered));
            at = digits + size + 1;
        } else {
            at += starts_with(at, "$$");
            size = 1 + strcspn(at + 1, "$");
            buf_add(&text, at, size);
            at += size;
        }
    }
    char *described = arena_strdup(arena, buf_text(&text));
    arena->failed |= text.failed;
    buf_free(&text);
    return described;
}
