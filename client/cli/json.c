#include "client/cli/json.h"

#include "base/buf.h"
#include "client/cli/cli.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

json_t *json_lossy_n(const char *text, size_t size)
{
    json_t *whole = json_stringn(text, size);
    if (whole)
        return whole;
    setlocale(LC_CTYPE, "C.UTF-8");
    struct buf mended = {0};
    for (size_t at = 0, length; at < size; at += length) {
        wchar_t character;
        length = mbrtowc(&character, text + at, size - at, &(mbstate_t){0});
        bool valid = length <= size - at && (unsigned)character <= 0x10ffff;
        length = valid && length ? length : 1;
        buf_add(&mended, valid ? text + at : "\xef\xbf\xbd", valid ? length : 3);
    }
    whole = mended.failed ? NULL : json_stringn(mended.data, mended.size);
    buf_free(&mended);
    return whole;
}

json_t *json_lossy(const char *text)
{
    return json_lossy_n(text, strlen(text));
}

static int print_value(json_t *value, const char *after)
{
    if (!value)
        return cli_fail(&out_of_memory);
    int failed =
        json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(value);
    if (failed)
        return cli_fail(&(struct error){ERR_SYSTEM, .message = "the JSON could not be written"});
    fputs(after, stdout);
    return EXIT_OK;
}

int json_print(json_t *value)
{
    return print_value(value, "\n");
}

int json_print_each(const void *items, size_t count, json_t *(*make)(const void *items, size_t at))
{
    int status = EXIT_OK;
    fputs(count ? "[" : "[]\n", stdout);
    for (size_t i = 0; i < count && !status; i++)
        status = print_value(make(items, i), i + 1 < count ? ", " : "]\n");
    return status;
}
