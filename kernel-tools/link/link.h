/* The linker's stages: parse each header into variants, group the variants into kernels, and emit
 * code for those. None does I/O. One thread per arena. */
#ifndef KERNEL_TOOLS_LINK_LINK_H
#define KERNEL_TOOLS_LINK_LINK_H

#include "kernel-tools/common/common.h"

enum {
    MAX_ARGUMENTS = 4096
};

/* The letters are those of a suffix. */
enum hint {
    HINT_NONE = 0,
    HINT_ONE = 'c',
    HINT_MULTIPLE = 'd'
};

struct backend {
    const char *name;
    const char *include; /* the lines that declare the three names below */
    const char *stream, *result, *invalid_value;
};

struct argument {
    const char *type, *name; /* the type in one spelling: "const float *" */
    enum hint hint;
};

struct signature {
    struct argument *items;
    size_t count;
};

/* One compiled specialisation. */
struct variant {
    const char *symbol; /* NAME_HASH_SUFFIX */
    const char *kernel, *algorithm;
    struct signature signature;
    size_t hints;
    const struct backend *backend;
    struct source_location location, backend_location;
};

struct variant_list {
    struct variant *items;
    size_t count;
};

struct algorithm {
    const char *symbol;
    const struct variant **variants; /* in the order that they are tried */
    size_t count;
};

struct kernel {
    const char *symbol; /* with the prefix */
    const struct variant *first;
    struct signature signature; /* of its entry points */
    const char *table;          /* NAME_kernels, or NULL if a function has that name */
    struct algorithm *algorithms;
    size_t count;
};

struct library {
    const struct backend *backend;
    struct kernel *kernels;
    size_t count;
};

/* A name that Python and C both take: it may have letters beyond ASCII, in UTF-8. */
bool is_c_name(struct arena *arena, const char *text);

/* "TYPE NAME, TYPE NAME", or nothing. */
bool signature_parse(struct arena *arena, const char *text, struct signature *signature,
                     struct error *error);

/* Sets the arguments' hints from a suffix in either format. */
bool suffix_parse(const char *suffix, struct signature *signature, struct error *error);
extern const char CONSTANTS_LAST[]; /* the advice for a hint that has shifted */

/* Refuses a hint that its argument's type cannot have, or that is likely another argument's. */
bool hints_check(const struct signature *signature, const char *algorithm, struct error *error);
bool is_floating(const char *type);

/* Appends a header's variants, all or none. `path` must outlive them. A header that a linker wrote
 * has none, and is no error. */
bool header_parse(struct arena *arena, const char *path, const char *text, size_t size,
                  struct variant_list *variants, struct error *error);

bool library_group(struct arena *arena, const struct variant_list *variants, const char *prefix,
                   struct library *library, struct error *error);

void emit_header(struct buf *out, const struct library *library);
void emit_source(struct buf *out, const struct library *library);
json_t *library_json(const struct library *library);

/* The path of the source that triton.tools.compile wrote beside a header. */
char *source_beside(struct arena *arena, const char *header);

/* Adds what builds the library to a request. Reads the variants' sources. */
bool library_request(const struct library *library, const struct variant_list *variants,
                     const char *dispatcher, kc_request *request, struct error *error);

#endif
