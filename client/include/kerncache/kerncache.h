/* libkerncache: compile a module once, and share it with every process on the node.
 *
 *     kc_client *client = kc_client_new(NULL);
 *     kc_request *request = kc_request_module("saxpy");
 *     kc_request_add(request, KC_SOURCE_FILE, "saxpy.cu");
 *     kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
 *     void *module = kc_result_load(result, RTLD_NOW);
 *     if (!module)
 *         fprintf(stderr, "%s%s\n", kc_result_diagnostics(result, NULL), kc_result_error(result));
 *
 * Errors gather in the result, so one check is enough: a NULL handle stands for "out of memory"
 * wherever one is passed, and a request remembers the first call on it that failed.
 *
 * A client may be used from many threads at once, and in the child of a fork(). Any other handle
 * belongs to one thread at a time. The child of a fork() inherits no lease, hold or running job.
 * Arguments are copied. A returned string lives as long as its handle. Every _free takes NULL, and
 * handles may be freed in any order. The library prints nothing and installs no signal handler.
 *
 * Later releases add functions and enumerators, and change none. */
#ifndef KERNCACHE_KERNCACHE_H
#define KERNCACHE_KERNCACHE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KC_API __attribute__((visibility("default")))

typedef struct kc_client kc_client;
typedef struct kc_request kc_request;
typedef struct kc_job kc_job;
typedef struct kc_result kc_result;

typedef enum kc_status {
    KC_OK = 0,
    KC_E_INVALID = 1,   /* the request is wrong: a missing source or compiler, a bad name */
    KC_E_COMPILE = 2,   /* the compiler failed; see kc_result_diagnostics() */
    KC_E_DAEMON = 3,    /* no daemon could be reached, started or trusted */
    KC_E_TIMEOUT = 4,   /* the caller's deadline or the daemon's build timeout passed */
    KC_E_BUSY = 5,      /* KC_NO_WAIT, and another process produces this entry */
    KC_E_LIMIT = 6,     /* past a stated limit */
    KC_E_DENIED = 7,    /* not allowed for this user */
    KC_E_SYSTEM = 8,    /* a system call failed */
    KC_E_MEMORY = 9,    /* out of memory */
    KC_E_PROTOCOL = 10, /* the peer sent something that cannot be understood */
    KC_E_CANCELLED = 11,
    KC_E_LOAD = 12, /* the module was built, but dlopen() refused it */
    KC_E_MISS = 13  /* KC_REQUIRE_HIT, and nothing stored matches */
} kc_status;

typedef enum kc_outcome {
    KC_FAILED = 0,
    KC_HIT = 1,      /* found in the cache */
    KC_BUILT = 2,    /* built for this request, and stored */
    KC_JOINED = 3,   /* built for another request while this one waited */
    KC_UNCACHED = 4, /* built and not stored; see kc_result_reason() */
    KC_LEASED = 5    /* a group that the caller must now produce; see kc_lease_publish() */
} kc_outcome;

/* Tells `kerncache report` of work that no single request shows, such as a compile that ended
 * before its result was stored. `group` names the work, and is not sent. The work took `seconds`,
 * until now, and a hit stands for a build of `saved_seconds`. `reason` may be NULL. Outside
 * `kerncache run`, this does nothing. */
KC_API void kc_report(const kc_request *group, kc_outcome outcome, const char *reason,
                      double seconds, double saved_seconds);

KC_API const char *kc_version(void);
KC_API const char *kc_status_name(kc_status status);
KC_API const char *kc_outcome_name(kc_outcome outcome);

/* Clients. Connections open on first use, and again after the daemon restarts. With a NULL
 * socket: $KERNCACHE_SOCKET, else the system service, else a per-user daemon started on demand. */

KC_API kc_client *kc_client_new(const char *socket);
KC_API void kc_client_free(kc_client *client);

/* Requests. One may be used many times. Relative paths and the environment are read at each use. */

/* A shared object called NAME.so. With a NULL name, it is named after its first source. */
KC_API kc_request *kc_request_module(const char *name);

/* One compile by NVRTC: a source and any headers from memory, under the names that NVRTC is to see.
 * KC_FLAG adds an option. KC_COMPILER is the path of a libnvrtc, or the name of one that this
 * process has loaded; the default is the only one that it has loaded.
 *
 * The result's files are those of "cubin", "ltoir", "optixir", "ptx" and "tileir" that NVRTC gave,
 * and "names", with a line for each KC_NAME_EXPRESSION: its lowered name. The diagnostics are
 * NVRTC's log, and kc_result_exit_status() is its nvrtcResult. */
KC_API kc_request *kc_request_nvrtc(void);

/* A group of files that the caller's own code produces. The entry is as fresh as `key`. */
KC_API kc_request *kc_request_group(const char *space, const void *key, size_t key_size);

typedef enum kc_field {
    KC_SOURCE_FILE = 1, /* .c, .cc, .cpp, .cxx, .cu or .hip */
    KC_INCLUDE_DIR = 2,
    KC_LIBRARY_DIR = 3,
    KC_LIBRARY = 4,  /* "m" becomes -lm; "libcuda.so.1" and "libx.a" become -l:NAME */
    KC_FLAG = 5,     /* one argument for the compiler, placed after all others */
    KC_COMPILER = 6, /* replaces $CC, $CXX, $NVCC or $HIPCC; the last one added counts */
    KC_SUFFIX = 7,   /* replaces ".so"; the last one added counts */
    KC_LABEL = 8,    /* the name of a group or of NVRTC's result in listings; no part of its key */
    KC_RECEIPT = 9,  /* for adapters: a file that gets the list of a stored module's inputs */
    KC_NAME_EXPRESSION = 10 /* for NVRTC, such as "scale<float>" */
} kc_field;

KC_API kc_status kc_request_add(kc_request *request, kc_field field, const char *value);

/* A source from memory. The extension of `name` gives its language. */
KC_API kc_status kc_request_add_source(kc_request *request, const char *name, const void *text,
                                       size_t size);

/* A header from memory, which every source can include as `name`, such as "util/math.h". */
KC_API kc_status kc_request_add_header(kc_request *request, const char *name, const void *text,
                                       size_t size);

typedef enum kc_style {
    KC_AS_TEXT = 0,   /* `kerncache why` says "warps 4, not 8" */
    KC_AS_DIGEST = 1, /* only a digest of the value is kept: "the source changed" */
    KC_AS_DERIVED = 2 /* the same, but said only if no other field differs */
} kc_style;

/* Gives the entry a named field for `kerncache ls`, `show` and `why`, or replaces one. Fields are
 * no part of the key. The first 64 are kept, and long names and values are cut. KC_E_INVALID, as
 * for an empty name, does not fail the request. */
KC_API kc_status kc_request_describe(kc_request *request, kc_style style, const char *name,
                                     const char *value);

typedef enum kc_option {
    KC_RECACHE = 1,     /* ignore what is stored, and replace it. Default: $KERNCACHE_RECACHE */
    KC_DISABLE = 2,     /* build here, with no daemon. Default: $KERNCACHE_DISABLE */
    KC_NO_WAIT = 3,     /* fail with KC_E_BUSY instead of waiting for another's build or lease */
    KC_REQUIRE_HIT = 4, /* fail with KC_E_MISS instead of building. $KERNCACHE_REQUIRE_HIT */
    KC_PRIVATE = 5,     /* never share this entry with another user or node, nor take theirs */
    KC_BLOCKING = 6, /* the thread that calls kc_start() only waits for the job, as kc_get() does */
    KC_NO_SOURCE_FOLDER = 7, /* do not search a source file's folder for <headers> */
    KC_PROBE = 8,            /* `kerncache why` lists a miss of this request only with --probes */
    KC_PAUSE_AT_MISS = 9,    /* its job waits to be described; see kc_job_resume() */
    KC_UNREPORTED = 10,      /* `kerncache report` leaves it out; see kc_report() */
    KC_NO_QUEUE = 11 /* a group's holder compiles nothing, so its lease waits for no worker */
} kc_option;

KC_API kc_status kc_request_set(kc_request *request, kc_option option, int on);
KC_API void kc_request_free(kc_request *request);

/* Getting a result. Timeouts are in milliseconds. */

#define KC_DEFAULT_TIMEOUT (-1) /* $KERNCACHE_TIMEOUT seconds, else two hours */

KC_API kc_result *kc_get(kc_client *client, const kc_request *request, int timeout);

/* Like kc_get(), in the background. End each job with kc_job_finish() or kc_job_free(). */
KC_API kc_job *kc_start(kc_client *client, const kc_request *request, int timeout);

/* A descriptor that is readable while the job is done or paused, or -1 with errno. The job owns it.
 */
KC_API int kc_job_fd(kc_job *job);

/* Waits up to `timeout` (0: not at all; negative: to the job's deadline). Returns 1 if done,
 * KC_JOB_PAUSED if paused, and else 0. */
KC_API int kc_job_wait(kc_job *job, int timeout);

#define KC_JOB_PAUSED 2 /* only with KC_PAUSE_AT_MISS, and at most once */

/* Lets a paused job go on, with the fields that `request` has now; with NULL, with those that it
 * started with. So a hit never pays for computing them. The pause does not count towards the job's
 * timeout. kc_job_finish() also ends it, and kc_get() never pauses. */
KC_API void kc_job_resume(kc_job *job, const kc_request *request);

/* What the job waits for, in words, or "". Valid until the next call on this job. */
KC_API const char *kc_job_progress(kc_job *job);

/* Waits for the job, frees it, and returns its result. */
KC_API kc_result *kc_job_finish(kc_job *job);

/* Cancels the job. Its build stops unless another process waits for it. */
KC_API void kc_job_free(kc_job *job);

/* Results. Their files stay in place until the result is freed, and for a grace period after. */

KC_API kc_status kc_result_status(const kc_result *result);
KC_API const char *kc_result_error(const kc_result *result); /* "" with KC_OK */
KC_API kc_outcome kc_result_outcome(const kc_result *result);
KC_API const char *kc_result_reason(const kc_result *result); /* why it was not stored, or "" */
KC_API const char *kc_result_key(const kc_result *result);    /* in hexadecimal, or "" */

/* Like kc_result_status(), but KC_E_DAEMON for a KC_E_TIMEOUT in which the daemon did not answer,
 * as when it is stopped. A timeout while the request waited for a build stays KC_E_TIMEOUT. */
KC_API kc_status kc_result_cause(const kc_result *result);

/* What the compiler printed, unchanged, on a hit too. Ends in a NUL that `size` does not count. */
KC_API const char *kc_result_diagnostics(const kc_result *result, size_t *size);

/* With KC_E_COMPILE, the compiler's status as a shell reports it. Otherwise 0. */
KC_API int kc_result_exit_status(const kc_result *result);

/* A module has one file. A group has those that were published, in that order. */
KC_API size_t kc_result_count(const kc_result *result);
KC_API const char *kc_result_name(const kc_result *result, size_t index);

/* NULL past the last file. Where this process cannot open the store, the path is that of a
 * descriptor (/proc/self/fd/N), good in this process until the result is freed. */
KC_API const char *kc_result_path(const kc_result *result, size_t index);

/* Like kc_result_path(), but good for other processes too, and for dlopen() where the store is
 * mounted noexec: if need be it is a copy in a private folder. NULL sets the result's error. */
KC_API const char *kc_result_shared_path(kc_result *result, size_t index);

/* Copies a file to `path`, which appears whole or not at all. */
KC_API kc_status kc_result_save(kc_result *result, size_t index, const char *path);

/* dlopen()s the module, also from a store that is mounted noexec. The handle outlives the result.
 * NULL sets the result's error. */
KC_API void *kc_result_load(kc_result *result, int dlopen_flags);

/* Freeing a lease that was not ended hands it to one waiter, as does the holder's death. */
KC_API void kc_result_free(kc_result *result);

/* Leases: results with the outcome KC_LEASED. Names are plain file names. */

KC_API kc_status kc_lease_add(kc_result *lease, const char *name, const void *data, size_t size);
KC_API kc_status kc_lease_add_file(kc_result *lease, const char *name, const char *path);

/* Stores the files as one entry and wakes the waiters. The result then lists those files, with the
 * outcome KC_BUILT, or KC_UNCACHED and a reason if they could not be stored. */
KC_API kc_status kc_lease_publish(kc_result *lease);

/* Ends a lease whose work failed. Every waiter gets a lease of its own, and so its own error. */
KC_API void kc_lease_fail(kc_result *lease);

#ifdef __cplusplus
}
#endif

#endif
