/* Users whom this process's user namespace cannot name. This reads /proc. Any thread. */
#ifndef BASE_USER_NAMESPACE_H
#define BASE_USER_NAMESPACE_H

#include <sys/types.h>

#define USUAL_UNMAPPED_UID 65534

/* The uid that the kernel reports for every unmapped user; (uid_t)-1 if all users are mapped. */
uid_t unmapped_uid(void);

#endif
