/* The members that a client sends for an import, as the daemon reads them. */
#include "daemon/admin/bundle_reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct bundle_reader reader = {fmemopen((void *)data, size, "r"), "own", &(struct keyring){0}};
    if (!reader.in)
        return 0;
    bool ok = bundle_reader_open(&reader, &error);
    for (struct entry *entry; ok && bundle_reader_next(&reader, &entry, &error);
         entry_unref(entry)) {
        if (!entry) /* no key is trusted */
            abort();
        const Wire__Product *product = entry->wire->product;
        for (size_t i = 0; ok && i < product->n_outputs; i++)
            ok = bundle_reader_expect(&reader, product->outputs[i], &error) &&
                 !fseek(reader.in, (long)product->outputs[i]->size, SEEK_CUR);
        if (reader.output_bytes > reader.header->output_bytes)
            abort();
    }
    bundle_reader_close(&reader);
    fclose(reader.in);
    return 0;
}
