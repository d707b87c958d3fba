#include "client/kernel/common/common.h"
#include "client/kernel/request/profile.h"

#include <kerncache/trace.h>

kc_status kc_profile_request(kc_request *request, const char *languages)
{
    unsigned set;
    return kernel_status(profile_parse(languages, &set, kernel_error()) &&
                         profile_add(request, set, kernel_error()));
}
