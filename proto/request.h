/* What makes a request and a product well formed, and a request's key. No I/O. Any thread. */
#ifndef PROTO_REQUEST_H
#define PROTO_REQUEST_H

#include "base/digest.h"
#include "proto/facts.h"
#include "proto/frame.h"

/* Each takes NULL, as for a field that the peer left out, and refuses it. */
bool request_check(const Wire__Request *request, struct error *error);
bool context_check(const Wire__Context *context, const Wire__Request *request, struct error *error);
bool product_check(const Wire__Product *product, struct error *error);
bool outputs_check(const Wire__Product *product, struct error *error); /* all but the manifest */

struct digest request_key(const Wire__Request *request);

/* Names one build of a key, on every node and in every store. */
struct digest product_build_digest(const Wire__Product *product, const struct digest *key);

bool product_has_rows(const Wire__Product *product); /* if not, no client has anything to check */

/* The value of the first fact of that name, or NULL. */
const char *request_fact(const Wire__Request *request, const char *name);

/* The file name of the program that a request runs, or a group's namespace. */
const char *request_program(const Wire__Request *request);

/* Whether NAME=value is PATH, HOME or TMPDIR, which every build gets and no key holds. */
bool variable_is_unkeyed(const char *variable);

/* The same without TMPDIR: the runner sets that one, and takes the other two from the caller. */
bool variable_is_inherited(const char *variable);

/* The value of a variable in a list of NAME=value, or NULL. */
const char *environment_value(char *const *items, size_t count, const char *name);

#endif
