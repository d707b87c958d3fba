/* libkerncache-kernel: what its tools share. They are declared in link.h, externs.h, tensor.h and
 * trace.h; scopes.h needs no library.
 *
 * A call that can fail returns a kc_status, or NULL, and leaves a message for kc_kernel_error().
 * A NULL handle stands for "out of memory" wherever one is passed, and every _free takes NULL.
 * A handle belongs to one thread at a time. Arguments are copied. A returned string lives until
 * the next call on its handle. The library prints nothing.
 *
 * Later releases add functions, enumerators and JSON fields, and change none. */
#ifndef KERNCACHE_KERNEL_H
#define KERNCACHE_KERNEL_H

#include <kerncache/kerncache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why this thread's latest failed call failed. The message is valid until the next one fails. */
KC_API kc_status kc_kernel_status(void);
KC_API const char *kc_kernel_error(void);

#ifdef __cplusplus
}
#endif

#endif
