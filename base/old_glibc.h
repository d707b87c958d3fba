/* What glibc has gained since 2.28. Against a glibc before 2.34, the build includes this in every
 * file. Each function may follow fork() in a program with threads. Any thread. */
#ifndef BASE_OLD_GLIBC_H
#define BASE_OLD_GLIBC_H

#include <asm/unistd.h>
#include <unistd.h>

#define CLOSE_RANGE_CLOEXEC (1U << 2)

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void)
{
    return (pid_t)syscall(__NR_gettid);
}
#endif

#if !__GLIBC_PREREQ(2, 34)
static inline int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(__NR_close_range, first, last, flags);
}

void closefrom(int first);
#endif

#endif
