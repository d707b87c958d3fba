/* Traces: building kernels with the scopes of scopes.h on, and reading what they recorded.
 * kernel.h has the conventions. */
#ifndef KERNCACHE_TRACE_H
#define KERNCACHE_TRACE_H

#include <kerncache/kernel.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lets a module's sources include <kerncache/scopes.h>, and turns its scopes on in `languages`:
 * any of "c", "c++" and "cuda" with commas between, "all", or "off". */
KC_API kc_status kc_profile_request(kc_request *request, const char *languages);

typedef struct kc_trace kc_trace;

KC_API kc_trace *kc_trace_new(void);
KC_API void kc_trace_free(kc_trace *trace);

/* Adds a .kctrace file, or every one in a folder. A file that is refused adds nothing. */
KC_API kc_status kc_trace_add_file(kc_trace *trace, const char *path);
KC_API kc_status kc_trace_add_text(kc_trace *trace, const char *path, const char *text,
                                   size_t size);

/* Adds a span that was timed elsewhere, in nanoseconds since 1970. The table counts it under
 * `source` and `scope`; the timeline shows it with `detail`, which may be NULL. */
KC_API kc_status kc_trace_add_span(kc_trace *trace, const char *source, const char *scope,
                                   const char *detail, int64_t start, int64_t duration);

/* The figures of each scope, and the counts of lost and unpaired records. */
KC_API const char *kc_trace_table(kc_trace *trace);
KC_API const char *kc_trace_json(kc_trace *trace);

/* Writes the timeline in Chrome's trace event format, which Perfetto opens. */
KC_API kc_status kc_trace_write_chrome(kc_trace *trace, const char *path);

#ifdef __cplusplus
}
#endif

#endif
