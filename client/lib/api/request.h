/* A kc_request: the sources, fields and options that the caller has added. One thread at a time. */
#ifndef CLIENT_LIB_API_REQUEST_H
#define CLIENT_LIB_API_REQUEST_H

#include "kerncache/kerncache.h"
#include "proto/description.h"
#include "proto/request.h"

enum {
    FIELDS = KC_NAME_EXPRESSION + 1,
    OPTIONS = KC_NO_QUEUE + 1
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
    bool nvrtc;        /* a module that NVRTC compiles */
    const char *name;  /* may be NULL for a module */
    struct digest key; /* a group's */
    struct request_source *sources;
    size_t source_count;
    struct strings fields[FIELDS];
    Wire__Description description;
    signed char options[OPTIONS]; /* 1 for on, -1 for off, 0 for the default */
    struct error error;           /* of the first call that failed */
};

/* The last value given, or NULL. */
const char *request_field(const kc_request *request, kc_field field);

#endif
