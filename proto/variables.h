/* The manifest's rows about variables that are not in the key. No I/O. Any thread.
 *
 * They are of the kind ROW_HOST, and hold digests, never values. The path is one of:
 *   $NAME         the variable; a final '*' stands for any rest. The value is VARIABLE_UNSET, or
 *                 the start of variables_digest() in hex.
 *   environment   all variables that are not incidental. Beside this row, each of those has a row
 *                 with VARIABLE_HINT_DIGITS digits: enough to name it, too few to guess a secret.
 */
#ifndef PROTO_VARIABLES_H
#define PROTO_VARIABLES_H

#include "base/digest.h"
#include "proto/frame.h"

#define VARIABLES_ALL "environment"
#define VARIABLE_UNSET "unset"

enum {
    VARIABLE_HINT_DIGITS = 2
};

/* These take NAME or NAME=value. */

/* Whether the variable looks like the identity of a rank, a job, a host or a login session. */
bool variable_is_identity(const char *variable);

/* The same, or one whose effects the trace records, such as PATH. Behind a wrapper, such a variable
 * counts only if the wrapper names it. */
bool variable_is_incidental(const char *variable);

/* Whether VARIABLES_ALL covers a variable of this context. */
bool variable_counts(const Wire__Context *context, const char *variable);

/* The value for a row with this path, from the context's variables in any order. */
struct hex variables_digest(const Wire__Context *context, const char *path);

#endif
