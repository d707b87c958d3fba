/* Reads a bundle's members, and checks their order, their sizes and the signature. It touches
 * nothing but its stream. One thread. */
#ifndef DAEMON_ADMIN_BUNDLE_READER_H
#define DAEMON_ADMIN_BUNDLE_READER_H

#include "base/signing.h"
#include "daemon/store/entry.h"
#include "proto/bundle_stream.h"
#include "proto/signature.h"

struct contents {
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

bool contents_open(struct contents *contents, struct error *error); /* reads the header */
void contents_close(struct contents *contents);

/* `*entry` is a new reference, or NULL at the end of a sound bundle. */
bool contents_next(struct contents *contents, struct entry **entry, struct error *error);

/* For each of that entry's outputs in turn. The caller then reads its bytes from the stream. */
bool contents_expect(struct contents *contents, const Wire__Output *output, struct error *error);

#endif
