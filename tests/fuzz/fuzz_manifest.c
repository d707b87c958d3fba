/* Whatever reads as a manifest must also be written, and read again. */
#include "proto/manifest.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    Wire__Product given = WIRE__PRODUCT__INIT, again = WIRE__PRODUCT__INIT;
    given.manifest = (bytes_t[]){bytes_of(data, size)};
    given.n_manifest = 1;
    struct manifest_reader reader;
    struct row *rows = NULL, row;
    size_t count = 0, reread = 0;
    for (manifest_open(&reader, &given); manifest_next(&reader, &row);) {
        row.path = arena_strdup(&arena, row.path);
        row.value = arena_strdup(&arena, row.value);
        ARENA_PUSH(&arena, rows, count, row);
    }
    manifest_encode(&arena, rows, count, &again);
    for (manifest_open(&reader, &again); manifest_next(&reader, &row);)
        reread++;
    if (reader.malformed || reread > count || !reread != !count)
        abort();
    arena_free(&arena);
    return 0;
}
