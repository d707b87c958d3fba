/* The configuration file, with its sizes, durations and lists. */
#include "daemon/core/config_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings parsed = {0};
    struct error error;
    if (!config_file_parse(&parsed, (const char *)data, size, &error) &&
        strncmp(error.message, "line ", 5))
        abort();
    arena_free(&parsed.arena);
    return 0;
}
