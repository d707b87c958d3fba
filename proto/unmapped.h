/* Users whom this process's user namespace cannot name. It reads /proc. Any thread. */
#ifndef PROTO_UNMAPPED_H
#define PROTO_UNMAPPED_H

#include <sys/types.h>

#define USUAL_UNMAPPED_UID 65534

/* The uid that the kernel reports for each of them; (uid_t)-1 if there are none. */
uid_t unmapped_uid(void);

#endif
