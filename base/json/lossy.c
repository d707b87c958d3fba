#include "base/json/lossy.h"

#include "base/buf.h"

#include <stdint.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The size of the UTF-8 character that starts `text`, or 0 if none does. mbrtowc() would follow the
 * host program's locale. */
static size_t character_size(const unsigned char *text, size_t left)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return 1;
    size_t size = 0; /* the first byte has so many leading ones */
    while (text[0] & (0x80 >> size))
        size++;
    if (size < 2 || size > 4 || size > left)
        return 0;
    uint32_t code = text[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

static json_t *make_string(const char *text, size_t size, bool escape)
{
    json_t *value = json_stringn(text, size);
    if (value)
        return value;
    struct buf valid = {0};
    for (size_t at = 0; at < size;) {
        size_t length = character_size((const unsigned char *)text + at, size - at);
        if (length)
            buf_add(&valid, text + at, length);
        else if (escape)
            buf_printf(&valid, "\\x%02x", (unsigned char)text[at]);
        else
            buf_puts(&valid, REPLACEMENT_CHARACTER);
        at += length ? length : 1;
    }
    value = valid.failed ? NULL : json_stringn(valid.data, valid.size);
    buf_free(&valid);
    return value;
}

json_t *json_lossy_n(const char *text, size_t size)
{
    return make_string(text, size, false);
}

json_t *json_lossy(const char *text)
{
    return json_lossy_n(text, strlen(text));
}

json_t *json_escaped(const char *text)
{
    return make_string(text, strlen(text), true);
}
