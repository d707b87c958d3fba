/* Finds the slots' values, and ways to them, in inputs, outputs and depfiles. */
#include "base/text.h"
#include "runner/manifest/relocation_state.h"

#include <ctype.h>

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static bool spells(const char *at, const char *end, const char *value, size_t size)
{
    size_t left = end - at;
    return left >= size && at[1] == value[1] && !memcmp(at, value, size) &&
           (left == size || !is_name_byte(at[size]));
}

static void note_descent(struct placer *placer, const char *start, const char *end)
{
    const char *at = start;
    while (at < end && *at && !strchr("\"'<>\n\r", *at) && at - start < PATH_MAX)
        at++;
    char *descent = arena_strndup(placer->slots->arena, start, at - start);
    path_tidy(descent);
    struct strings *known = &placer->descents;
    if (*descent && !strings_contain(known->items, known->count, descent))
        strings_add(placer->slots->arena, known, descent);
}

/* Looks at the paths that start within `size` bytes. They may go on to `reach`. */
static void scan(struct placer *placer, const char *text, size_t size, size_t reach, bool input)
{
    const char *end = size ? text + size : text;
    for (const char *at = text; at < end && (at = memchr(at, '/', end - at)); at++) {
        EACH_SPELLING (placer, spelling)
            if (spells(at, text + reach, spelling->value, spelling->size))
                *(input ? &spelling->in_input : &spelling->tied) = true;
        if (input && at - text >= 2 && at[-1] == '.' && at[-2] == '.')
            note_descent(placer, at + 1, end);
        for (size_t i = 0; input && i < placer->step_count; i++) {
            struct step *step = &placer->steps[i];
            step->spelled |= (size_t)(at - text) >= step->size &&
                             at[-1] == step->name[step->size - 1] &&
                             !memcmp(at - step->size, step->name, step->size);
        }
    }
}

void placer_scan_input(struct placer *placer, const char *text, size_t size)
{
    scan(placer, text, size, size, true);
}

void placer_scan_output(struct placer *placer, const char *text, size_t size)
{
    scan(placer, text, size, size, false);
}

/* Appends one word of a depfile, with the innermost slot that starts it, if any, as a template. */
static bool template_word(struct placer *placer, const char *word, size_t size, struct buf *out)
{
    const struct spelling *best = NULL;
    size_t taken = 0;
    struct buf quoted = {0};
    EACH_SPELLING (placer, at) {
        quoted.size = 0;
        quote_for_make(&quoted, at->value);
        if (!at->system && quoted.size > taken && quoted.size < size && word[quoted.size] == '/' &&
            !memcmp(word, quoted.data, quoted.size)) {
            best = at;
            taken = quoted.size;
        }
    }
    out->failed |= quoted.failed;
    buf_free(&quoted);
    if (best)
        template_slot(out, best->slot, best->real);
    template_quote(out, word + taken, size - taken);
    return best;
}

void placer_template_depfile(struct placer *placer, const char *text, size_t size, struct buf *out)
{
    for (size_t start = 0, end = 0; start < size; start = end) {
        while (end < size && !isspace((unsigned char)text[end]))
            end += text[end] == '\\' && end + 1 < size && text[end + 1] != '\n' ? 2 : 1;
        end += end < size;
        if (!template_word(placer, text + start, end - start, out))
            scan(placer, text + start, end - start, size - start, false);
    }
}
