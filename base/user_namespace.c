#include "base/user_namespace.h"

#include "base/files.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    LONGEST_MAP = 1 << 16
};

uid_t unmapped_uid(void)
{
    struct buf map = {0}, overflow = {0};
    struct error ignored;
    uint64_t mapped = 0;
    if (read_file("/proc/self/uid_map", LONGEST_MAP, &map, &ignored)) {
        char *at = map.data, *before = NULL;
        for (int field = 1; at != before; field++) { /* inside, outside, count */
            before = at;
            uint64_t number = strtoull(before, &at, 10);
            mapped += field % 3 ? 0 : number;
        }
    }
    uid_t uid = USUAL_UNMAPPED_UID;
    if (mapped >= UINT32_MAX)
        uid = (uid_t)-1;
    else if (read_file("/proc/sys/kernel/overflowuid", LONGEST_MAP, &overflow, &ignored))
        uid = strtoul(overflow.data, NULL, 10);
    buf_free(&map);
    buf_free(&overflow);
    return uid;
}
