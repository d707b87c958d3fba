#include "runner/process/filter.h"

#include "base/files.h"

#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

bool filter_export(scmp_filter_ctx filter, int result, struct buf *program, struct error *error)
{
    int fd = memory_file("filter", "", 0, error);
    if (!result && fd >= 0) {
        /* libseccomp 2.5 can run out of memory, report success, and leave calls out. */
        errno = 0;
        result = seccomp_export_bpf(filter, fd);
        result = errno == ENOMEM ? -ENOMEM : result;
    }
    seccomp_release(filter);
    errno = -result;
    bool ok = fd >= 0;
    if (result)
        ok = fail_errno(error, "make a seccomp filter");
    if (ok && lseek(fd, 0, SEEK_SET))
        ok = fail_errno(error, "read a seccomp filter");
    if (ok)
        ok = read_all(fd, INT_MAX, program, error);
    close_fd(&fd);
    return ok;
}

bool filter_install(const struct buf *program)
{
    struct sock_fprog code = {.len = program->size / sizeof *code.filter,
                              .filter = (void *)program->data};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return false;
    return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &code, 0, 0);
}
