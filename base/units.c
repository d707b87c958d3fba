#include "base/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *names; /* each ends in a space */
    uint64_t factor;
};

static const struct unit *find_unit(const struct unit *unit, const char *name)
{
    size_t size = strlen(name);
    for (; unit->names; unit++)
        for (const char *at = unit->names; *at; at = strchr(at, ' ') + 1)
            if (strcspn(at, " ") == size && !strncasecmp(at, name, size))
                return unit;
    return NULL;
}

/* strtod() would follow the host program's locale, and take "nan" or "0x10". */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t *value)
{
    unsigned __int128 digits = 0, divisor = 1;
    size_t count = 0;
    for (bool fraction = false;; text++) {
        if (*text == '.' && !fraction) {
            fraction = true;
        } else if (*text >= '0' && *text <= '9' && count++ < 20) {
            digits = digits * 10 + (*text - '0');
            divisor *= fraction ? 10 : 1;
        } else {
            break;
        }
    }
    const struct unit *unit = find_unit(units, text + strspn(text, " \t"));
    if (!count || !unit || (unit->factor == 1 && digits % divisor))
        return false;
    digits = digits * unit->factor / divisor;
    *value = (uint64_t)digits;
    return digits <= INT64_MAX / 4; /* leaves room for sums */
}

bool parse_count(const char *text, uint64_t *count, struct error *error)
{
    static const struct unit units[] = {{" ", 1}, {0}};
    if (strchr(text, '.') || !parse_scaled(text, units, count))
        return fail(error, ERR_INVALID, "'%s' is not a whole number, written in digits alone",
                    text);
    return true;
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    static const struct unit units[] = {
        {" B bytes ", 1},          {"K KB KiB Ki ", 1 << 10},           {"M MB MiB Mi ", 1 << 20},
        {"G GB GiB Gi ", 1 << 30}, {"T TB TiB Ti ", UINT64_C(1) << 40}, {0}};
    if (!parse_scaled(text, units, bytes))
        return fail(error, ERR_INVALID, "'%s' is not a size, such as 500M or 1.5G", text);
    return true;
}

bool parse_duration(const char *text, uint64_t *milliseconds, struct error *error)
{
    static const struct unit units[] = {{"ms ", 1},
                                        {" s sec secs second seconds ", 1000},
                                        {"m min mins minute minutes ", 60 * 1000},
                                        {"h hr hour hours ", 3600 * 1000},
                                        {"d day days ", 24 * 3600 * 1000},
                                        {"w week weeks ", 7 * 24 * 3600 * 1000},
                                        {0}};
    if (!parse_scaled(text, units, milliseconds))
        return fail(error, ERR_INVALID, "'%s' is not a duration, such as 90s, 10min or 30d", text);
    return true;
}

bool parse_switch(const char *text, uint64_t *on, struct error *error)
{
    static const struct unit words[] = {{"no false off 0 ", 0}, {"yes true on 1 ", 1}, {0}};
    const struct unit *word = find_unit(words, text);
    if (!word)
        return fail(error, ERR_INVALID, "'%s' is neither yes nor no", text);
    *on = word->factor;
    return true;
}

bool variable_is_on(const char *name)
{
    return switch_is_on(getenv(name));
}
