/* Profiling scopes for C, C++ and CUDA kernels. This header needs no library.
 *
 *     KC_SCOPE_ENTER("load");   ...   KC_SCOPE_EXIT("load");
 *     { KC_SCOPE("compute");    ... }   // ends with its block
 *     KC_PROFILE_SAVE(NULL);            // optional, in host code: also done at exit
 *
 * A name is a string literal. The macros compile to nothing, unless KC_PROFILE_C, KC_PROFILE_CXX or
 * KC_PROFILE_CUDA turns them on for that language, or KC_PROFILE for all three: which is what
 * `kerncache build --profile` does. A scope in a language that was left out is then an error.
 *
 * When on, each thread, and the first lane of each warp, records a cycle counter into a bounded
 * buffer, and the module exports
 *
 *     int kc_profile_save(const char *path);   // 0, or -1 with errno
 *
 * It moves the records so far into `path`; with NULL, into a new file in $KERNCACHE_TRACE_DIR or
 * the working folder. `kerncache trace` reads such files. Names that start with kc__ are private.
 */
#ifndef KERNCACHE_SCOPES_H
#define KERNCACHE_SCOPES_H

#if defined(__HIP__) || defined(__OPENCL_VERSION__) || defined(__CUDACC_RTC__)
#define KC__REFUSAL \
    "profiling scopes work in C, C++ and CUDA under nvcc, not in HIP, OpenCL or NVRTC"
#elif defined(__CUDACC__)
#if !defined(KC_PROFILE) && !defined(KC_PROFILE_CUDA)
#define KC__REFUSAL \
    "profiling scopes are not allowed in CUDA here: add cuda to the profiled languages"
#endif
#elif defined(__cplusplus)
#if !defined(KC_PROFILE) && !defined(KC_PROFILE_CXX)
#define KC__REFUSAL \
    "profiling scopes are not allowed in C++ here: add c++ to the profiled languages"
#endif
#elif !defined(KC_PROFILE) && !defined(KC_PROFILE_C)
#define KC__REFUSAL "profiling scopes are not allowed in C here: add c to the profiled languages"
#endif

#if !defined(KC_PROFILE) && !defined(KC_PROFILE_C) && !defined(KC_PROFILE_CXX) && \
    !defined(KC_PROFILE_CUDA)

#define KC_SCOPE_ENTER(name) ((void)sizeof("" name))
#define KC_SCOPE_EXIT(name) ((void)sizeof("" name))
#define KC_SCOPE(name) ((void)sizeof("" name))
#define KC_PROFILE_SAVE(path) ((void)sizeof(path))

#elif defined(KC__REFUSAL)

#ifdef __cplusplus
#define KC_SCOPE(name) static_assert(false, KC__REFUSAL)
#else
#define KC_SCOPE(name) _Static_assert(0, KC__REFUSAL)
#endif
#define KC_SCOPE_ENTER(name) KC_SCOPE(name)
#define KC_SCOPE_EXIT(name) KC_SCOPE(name)

/* Saving records nothing, so the host code of any language may do it. */
#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC_RTC__)
#include <kerncache/scopes/save.h>
#endif
#define KC_PROFILE_SAVE(path) kc__save_or_warn(path)

#else

#include <kerncache/scopes/save.h>

#ifdef __CUDACC__
#include <kerncache/scopes/device.h>
#define KC__ANYWHERE __host__ __device__ __forceinline__
#else
#define KC__ANYWHERE __attribute__((always_inline)) inline
#endif

#ifdef __CUDA_ARCH__
#define KC__RECORD kc__warp_record
#else
#define KC__RECORD kc__thread_record
#endif

#define KC_SCOPE_ENTER(name) KC__RECORD("" name, 0)
#define KC_SCOPE_EXIT(name) KC__RECORD("" name, 1)
#define KC_PROFILE_SAVE(path) kc__save_or_warn(path)

#define KC__PASTE(a, b) a##b
#define KC__UNIQUE(number) KC__PASTE(kc__scope_, number)

#ifdef __cplusplus
struct kc__scope {
    const char *name;
    KC__ANYWHERE explicit kc__scope(const char *text) : name(text)
    {
        KC__RECORD(name, 0);
    }
    KC__ANYWHERE ~kc__scope()
    {
        KC__RECORD(name, 1);
    }
    kc__scope(const kc__scope &) = delete;
    kc__scope &operator=(const kc__scope &) = delete;
};
#define KC_SCOPE(name) kc__scope KC__UNIQUE(__COUNTER__)("" name)
#else
static KC__ANYWHERE void kc__scope_end(const char *const *name)
{
    KC__RECORD(*name, 1);
}
#define KC_SCOPE(name)                                                                          \
    const char *const KC__UNIQUE(__COUNTER__) __attribute__((cleanup(kc__scope_end), unused)) = \
        (KC_SCOPE_ENTER(name), name)
#endif

#endif
#endif
