#include "client/cli/tools/human.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

static const struct {
    uint64_t ms;
    const char *name;
} periods[] = {{DAY, "d"}, {HOUR, "h"}, {MINUTE, "min"}, {SECOND, "s"}};

char *human_count(struct arena *arena, uint64_t count)
{
    char *groups = "";
    for (; count >= 1000; count /= 1000)
        groups = arena_printf(arena, ",%03" PRIu64 "%s", count % 1000, groups);
    return arena_printf(arena, "%" PRIu64 "%s", count, groups);
}

char *human_size(struct arena *arena, uint64_t bytes)
{
    if (bytes < 1024)
        return arena_printf(arena, "%" PRIu64 " B", bytes);
    const char *unit = "KMGTPE";
    double size = (double)bytes / 1024;
    for (; size >= 1023.95; unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %ciB", size, *unit);
}

static size_t largest_period(uint64_t ms)
{
    size_t i = 0;
    while (i + 1 < COUNT(periods) && ms < periods[i].ms)
        i++;
    return i;
}

char *human_duration(struct arena *arena, uint64_t ms)
{
    if (ms < SECOND)
        return arena_printf(arena, "%" PRIu64 " ms", ms);
    size_t i = largest_period(ms);
    if (i + 1 == COUNT(periods))
        return arena_printf(arena, "%" PRIu64 ".%" PRIu64 " s", ms / SECOND, ms % SECOND / 100);
    return arena_printf(arena, "%" PRIu64 " %s %" PRIu64 " %s", ms / periods[i].ms, periods[i].name,
                        ms % periods[i].ms / periods[i + 1].ms, periods[i + 1].name);
}

char *human_age(struct arena *arena, uint64_t ms)
{
    if (ms > INT64_MAX) /* the clock was set back */
        ms = 0;
    size_t i = largest_period(ms);
    return arena_printf(arena, "%" PRIu64 " %s ago", ms / periods[i].ms, periods[i].name);
}

char *human_entries(struct arena *arena, uint64_t count)
{
    return arena_printf(arena, "%s %s", human_count(arena, count),
                        count == 1 ? "entry" : "entries");
}

/* These would make the rest of the line read backwards. */
static bool sets_direction(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *human_text(struct arena *arena, const char *text, size_t most, size_t *width)
{
    struct buf out = {0};
    size_t used = 0, kept_size = 0, kept_width = 0; /* kept: what leaves room for the dots */
    while (*text && used <= most) {
        wchar_t character;
        size_t size = mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){0});
        int columns = size <= MB_CUR_MAX && !sets_direction(character) ? wcwidth(character) : -1;
        if (columns < 0) {
            buf_printf(&out, "\\x%02x", (unsigned char)*text++);
            used += strlen("\\x00");
        } else {
            buf_add(&out, text, size);
            text += size;
            used += columns;
        }
        if (used + strlen("...") <= most) {
            kept_size = out.size;
            kept_width = used;
        }
    }
    bool cut = used > most;
    char *shown = cut ? arena_printf(arena, "%.*s%.*s", (int)kept_size, buf_text(&out),
                                     (int)(most - kept_width), "...")
                      : arena_strdup(arena, buf_text(&out));
    if (width)
        *width = cut ? kept_width + strlen(shown) - kept_size : used;
    arena->failed |= out.failed;
    buf_free(&out);
    return shown;
}
