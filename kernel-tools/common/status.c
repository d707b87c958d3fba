#include "kernel-tools/common/common.h"

struct error *kernel_error(void)
{
    static _Thread_local struct error error;
    return &error;
}

kc_status kernel_status(bool ok)
{
    return ok ? KC_OK : (kc_status)kernel_error()->code;
}

kc_status kernel_no_memory(void)
{
    return kernel_status(fail_memory(kernel_error()));
}

kc_status kc_kernel_status(void)
{
    return kernel_status(false);
}

const char *kc_kernel_error(void)
{
    return kernel_error()->message;
}
