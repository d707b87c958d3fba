/* `calls NAME [ARGUMENT]` makes the system calls of one case of test_system_calls.py, and prints
 * what the last one returned. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static long list_folder(const char *path)
{
    char entries[4096];
    return syscall(SYS_getdents64, open(path, O_RDONLY), entries, sizeof entries);
}

static long stat_with_empty_path_flag(const char *name)
{
    struct stat status;
    return fstatat(open(".", O_PATH), name, &status, AT_EMPTY_PATH);
}

static long send_datagram(const char *path)
{
    int ends[2];
    struct sockaddr_un to = {.sun_family = AF_UNIX};
    snprintf(to.sun_path, sizeof to.sun_path, "%s", path);
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    return sendto(ends[0], "x", 1, 0, (struct sockaddr *)&to, sizeof to);
}

static long install_filter(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){.len = 1, .filter = &allow});
}

static long signal_own_child(void)
{
    pid_t child = fork();
    if (!child)
        pause();
    return kill(child, SIGKILL);
}

static long read_below(const char *folder)
{
    char byte = 0;
    if (read(openat(open(folder, O_PATH), "in", O_RDONLY), &byte, 1) != 1)
        return -1;
    return byte;
}

#define CASE(text, call)     \
    if (!strcmp(name, text)) \
    return call

static long make_call(const char *name, const char *argument)
{
    char text[256];
    struct statfs filesystem;
    struct utsname system;
    struct open_how beneath = {.resolve = RESOLVE_IN_ROOT};
    struct flock lock = {.l_type = F_RDLCK};
    pid_t pid = (pid_t)strtol(argument, NULL, 10);
    CASE("number", syscall(strtol(argument, NULL, 10), -1L, 0L, 0L));
    CASE("list", list_folder(argument));
    CASE("empty-path", stat_with_empty_path_flag(argument));
    CASE("below", read_below(argument));
    CASE("getxattr", getxattr(argument, "user.a", text, sizeof text));
    CASE("flistxattr", flistxattr(open(argument, O_RDONLY), text, sizeof text));
    CASE("fsetxattr", fsetxattr(open(argument, O_RDONLY), "user.a", "1", 1, 0));
    CASE("statfs", statfs(argument, &filesystem));
    CASE("fstatfs", fstatfs(open(argument, O_RDONLY), &filesystem));
    CASE("fchmod", fchmod(open(argument, O_RDONLY), 0600));
    CASE("fchown", fchown(open(argument, O_RDONLY), 12345, -1));
    CASE("futimens", futimens(open(argument, O_RDONLY), (struct timespec[2]){{.tv_sec = 1}}));
    CASE("getflags", ioctl(open(argument, O_RDONLY), FS_IOC_GETFLAGS, text));
    CASE("try-flock", flock(open(argument, O_RDONLY), LOCK_SH | LOCK_NB));
    CASE("flock", flock(open(argument, O_RDONLY), LOCK_SH));
    CASE("getlk", fcntl(open(argument, O_RDONLY), F_GETLK, &lock));
    CASE("exchange", renameat2(AT_FDCWD, argument, AT_FDCWD, "other", RENAME_EXCHANGE));
    CASE("in-root", syscall(SYS_openat2, open(".", O_PATH), argument, &beneath, sizeof beneath));
    CASE("datagram", send_datagram(argument));
    CASE("shm", shmget(IPC_PRIVATE, 0, 0));
    CASE("filter", install_filter());
    CASE("unshare", unshare(CLONE_NEWUTS));
    CASE("kill", kill(pid, 0));
    CASE("renice", setpriority(PRIO_PROCESS, pid, 19));
    CASE("kill-own", signal_own_child());
    CASE("uname", uname(&system));
    CASE("getuid", getuid());
    abort();
}

int main(int argc, char **argv)
{
    long result = make_call(argv[1], argc > 2 ? argv[2] : "");
    printf("%ld\n", result < 0 ? -errno : result);
    return 0;
}
