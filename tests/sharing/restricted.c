/* restricted HOST COMMAND...: runs a command as a more limited host would.
 *
 *   listener     another supervisor is notified of each openat(), as under some container runtimes
 *   no-readv     process_vm_readv() is refused, as by older container runtimes
 *   no-seccomp   there is no seccomp() and no process_vm_readv()
 *   no-tracing   nor is ptrace() allowed
 *   no-userns    user namespaces are forbidden */
#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

/* This process is under the filter too, and so must open nothing. */
static void let_all_through(int listener)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    while (poll(&(struct pollfd){listener, POLLIN}, 1, -1) > 0) {
        struct seccomp_notif notice = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice))
            continue;
        struct seccomp_notif_resp reply = {notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
    }
    _exit(0);
}

static int add_rules(scmp_filter_ctx filter, const char *host)
{
    const uint32_t missing = SCMP_ACT_ERRNO(ENOSYS), forbidden = SCMP_ACT_ERRNO(EPERM);
    struct scmp_arg_cmp new_user = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
    if (!strcmp(host, "listener"))
        return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(openat), 0);
    if (!strcmp(host, "no-userns"))
        return seccomp_rule_add(filter, missing, SCMP_SYS(clone3), 0) ||
               seccomp_rule_add(filter, forbidden, SCMP_SYS(clone), 1, new_user) ||
               seccomp_rule_add(filter, forbidden, SCMP_SYS(unshare), 1, new_user);
    if (!strcmp(host, "no-readv"))
        return seccomp_rule_add(filter, forbidden, SCMP_SYS(process_vm_readv), 0);
    if (!strcmp(host, "no-tracing"))
        return seccomp_rule_add(filter, forbidden, SCMP_SYS(ptrace), 0) ||
               seccomp_rule_add(filter, missing, SCMP_SYS(seccomp), 0);
    return strcmp(host, "no-seccomp") || seccomp_rule_add(filter, missing, SCMP_SYS(seccomp), 0) ||
           seccomp_rule_add(filter, missing, SCMP_SYS(process_vm_readv), 0);
}

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 3 || !filter || add_rules(filter, argv[1]) || seccomp_load(filter)) {
        fprintf(stderr, "restricted: no such host, or no filter for it\n");
        _exit(2);
    }
    if (!strcmp(argv[1], "listener") && fork() == 0)
        let_all_through(seccomp_notify_fd(filter));
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    _exit(127);
}
