/* The members that a client sends for an import, as the daemon reads them. */
#include "daemon/admin/bundle_reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct contents contents = {fmemopen((void *)data, size, "r"), "own", &(struct keyring){0}};
    if (!contents.in)
        return 0;
    bool ok = contents_open(&contents, &error);
    for (struct entry *entry; ok && contents_next(&contents, &entry, &error); entry_unref(entry)) {
        if (!entry) /* no key is trusted */
            abort();
        const Wire__Product *product = entry->wire->product;
        for (size_t i = 0; ok && i < product->n_outputs; i++)
            ok = contents_expect(&contents, product->outputs[i], &error) &&
                 !fseek(contents.in, (long)product->outputs[i]->size, SEEK_CUR);
        if (contents.output_bytes > contents.header->output_bytes)
            abort();
    }
    contents_close(&contents);
    fclose(contents.in);
    return 0;
}
