/* Extern stubs: from NVIDIA's libdevice to a Python module that Triton kernels call, and a C header
 * of the same functions. kernel.h has the conventions. */
#ifndef KERNCACHE_EXTERNS_H
#define KERNCACHE_EXTERNS_H

#include <kerncache/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kc_externs kc_externs;

/* Reads LLVM bitcode or text. `name` says whose naming rules apply: "libdevice". Bitcode goes
 * through the program `llvm_dis`, or with NULL the llvm-dis on PATH. */
KC_API kc_status kc_externs_read(kc_externs **externs, const char *name, const char *path,
                                 const char *llvm_dis);
KC_API void kc_externs_free(kc_externs *externs);

KC_API const char *kc_externs_python(kc_externs *externs);
KC_API const char *kc_externs_header(kc_externs *externs);

/* The operations with their overloads, and what was skipped and why, as a JSON object. */
KC_API const char *kc_externs_json(kc_externs *externs);

/* Writes FOLDER/NAME.py and FOLDER/NAME.h, both or neither. Creates the folder. */
KC_API kc_status kc_externs_write(kc_externs *externs, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
