/* What the caller has said of a request so far. One thread at a time. */
#ifndef CLIENT_LIB_API_REQUEST_H
#define CLIENT_LIB_API_REQUEST_H

#include "client/lib/plan/plan.h"
#include "kerncache/kerncache.h"

enum {
    FIELDS = KC_LABEL + 1,
    OPTIONS = KC_PRIVATE + 1
};

struct request_source {
    const char *name; /* a path, unless `text` is set */
    const char *text;
    size_t size;
    bool header;
};

struct kc_request {
    struct arena arena;
    Wire__Kind kind;
    const char *name;  /* may be NULL for a module */
    struct digest key; /* a group's */
    struct request_source *sources;
    size_t source_count;
    struct strings fields[FIELDS];
    signed char options[OPTIONS]; /* 1 for on, -1 for off, 0 for the default */
    struct error error;           /* the first */
};

/* The last value given, or NULL. */
const char *request_field(const kc_request *request, kc_field field);

/* Takes NULL. */
struct plan *request_plan(const kc_request *request, struct error *error);

#endif
