/* The ahead-of-time linker: from the headers that triton.tools.compile writes, one for each
 * specialisation of a kernel, to C entry points that choose among them at run time.
 * kernel.h has the conventions. */
#ifndef KERNCACHE_LINK_H
#define KERNCACHE_LINK_H

#include <kerncache/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kc_linker kc_linker;

KC_API kc_linker *kc_linker_new(void);
KC_API void kc_linker_free(kc_linker *linker);

/* Links as if each kernel were called PREFIXNAME. */
KC_API kc_status kc_linker_set_prefix(kc_linker *linker, const char *prefix);

/* Algorithms are numbered in the order of these calls. A header that is refused adds nothing,
 * and neither does one that a linker wrote. */
KC_API kc_status kc_linker_add_file(kc_linker *linker, const char *path);
KC_API kc_status kc_linker_add_text(kc_linker *linker, const char *path, const char *text,
                                    size_t size);

/* The calls below fail if the headers do not agree with one another. */

KC_API const char *kc_linker_header(kc_linker *linker);
KC_API const char *kc_linker_source(kc_linker *linker);

/* The back end, and each kernel's arguments, algorithms and variants, as a JSON object. */
KC_API const char *kc_linker_json(kc_linker *linker);

/* Writes OUT.h and OUT.c, both or neither. `out` may itself end in ".h" or ".c". */
KC_API kc_status kc_linker_write(kc_linker *linker, const char *out);

/* Makes a module request build the library: adds the dispatcher, the .c file beside each header,
 * and the back end's folders and library. */
KC_API kc_status kc_linker_fill_request(kc_linker *linker, kc_request *request);

#ifdef __cplusplus
}
#endif

#endif
