/* Reads a bundle's members, and checks their order, their sizes and the signature. The reader
 * does no I/O but on `in`. One thread. */
#ifndef DAEMON_ADMIN_BUNDLE_READER_H
#define DAEMON_ADMIN_BUNDLE_READER_H

#include "base/signing.h"
#include "daemon/store/entry.h"
#include "proto/bundle_stream.h"
#include "proto/signature.h"

struct bundle_reader {
    FILE *in;
    const char *scope;             /* for the entries */
    const struct keyring *trusted; /* NULL if no signature is needed */

    /* Others may read these. */
    Bundle__Header *header;
    struct buf record; /* the bytes of the last entry */
    uint64_t entries, output_bytes, record_bytes;

    /* private */
    struct arena arena;
    struct digest digest;
};

bool bundle_reader_open(struct bundle_reader *reader, struct error *error); /* reads the header */
void bundle_reader_close(struct bundle_reader *reader);

/* `*entry` is a new reference, or NULL at the end of a sound bundle. */
bool bundle_reader_next(struct bundle_reader *reader, struct entry **entry, struct error *error);

/* Reads the member header of the last entry's next output. The caller then reads the output's bytes
 * from `in`. */
bool bundle_reader_expect(struct bundle_reader *reader, const Wire__Output *output,
                          struct error *error);

#endif
