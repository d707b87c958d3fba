/* The limits that the client and the daemon enforce. docs/protocol.md lists them. */
#ifndef PROTO_LIMITS_H
#define PROTO_LIMITS_H

#include <stdint.h>

#define MIB (UINT64_C(1) << 20)

enum {
    PROTOCOL_VERSION = 1,
    PROTOCOL_OLDEST_VERSION = 1,
    ENTRY_FORMAT = 1,
    RECORDING_RULES = 1, /* Product.rules of this runner; that of release 0.1 leaves it 0 */

    MAX_FRAME_BYTES = 64 * MIB,
    MAX_REQUEST_BYTES = 4 * MIB, /* commands, environment and names */
    MAX_SOURCES = 4096,          /* sent with one request */
    MAX_SOURCE_BYTES = 48 * MIB, /* of all its sent sources */
    MAX_DIAGNOSTIC_BYTES = 8 * MIB,
    MAX_OUTPUTS = 128,
    MAX_SLOTS = 1024,
    MAX_MANIFEST_ROWS = 500000,
    MAX_NAME_BYTES = 1024,
    MAX_VARIANTS = 8, /* entries with one key in one scope */

    MAX_FIELDS = 64, /* of one description */
    MAX_FIELD_NAME_BYTES = 64,
    MAX_FIELD_VALUE_BYTES = 256,
    MAX_DESCRIPTION_VALUE_BYTES = 4096, /* of all its values */
};

#endif
