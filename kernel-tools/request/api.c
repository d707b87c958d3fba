#include "kernel-tools/common/common.h"
#include "kernel-tools/request/profile.h"

#include <kerncache/trace.h>

kc_status kc_profile_request(kc_request *request, const char *languages)
{
    unsigned set;
    return kernel_status(profile_parse(languages, &set, kernel_error()) &&
                         profile_add(request, set, kernel_error()));
}
