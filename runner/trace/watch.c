#include "runner/trace/watch.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "runner/trace/writer_mark.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <linux/magic.h>

enum {
    INODE_EVENTS = IN_OPEN | IN_CLOSE | IN_MODIFY,
    FOLDER_EVENTS = INODE_EVENTS | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR,
    KEY_SIZE = NAME_MAX + 16,
    MOST_MARKED_FOLDERS = 64 /* each takes a descriptor */
};

/* A written file is watched itself, as well as through its folder. That shows writes through
 * another hard link. It also makes the events of the two watches alternate, where inotify would
 * merge two equal events in a row, such as the IN_CLOSE_WRITE of two writers. */
struct watched_inode {
    int watch, writers;
    struct watched_name *name;
    UT_hash_handle hh;
};

struct marked_folder {
    int watch, fd;
    struct marked_folder *next;
};

static const char other_writer[] = "another process wrote to it";

static void doubt(struct watched_name *name, const char *why)
{
    if (!name->doubt)
        name->doubt = why;
}

static void look_for_other_runner(struct watched_name *name)
{
    if (name->marked && writer_mark_of_another(name->marked->fd, name->path))
        doubt(name, "another build writes it too");
}

static int add_watch(struct watch *watch, const char *path, uint32_t events)
{
    int number = inotify_add_watch(watch->fd, path, events);
    if (number > watch->last_watch)
        watch->last_watch = number;
    if (number < 0 && errno != ENOENT && errno != ENOTDIR && !watch->failure)
        watch->failure = arena_printf(watch->arena, "inotify cannot watch %s: %s", path,
                                      errno == ENOSPC ? "fs.inotify.max_user_watches is reached"
                                                      : strerror(errno));
    return number;
}

static int watch_folder_of(struct watch *watch, const char *path)
{
    char folder[PATH_MAX];
    path_format(folder, "%.*s", (int)(path_name(path) - path), path);
    return add_watch(watch, folder, FOLDER_EVENTS);
}

static struct watched_name *find_name(const struct watch *watch, int folder, const char *file,
                                      char key[KEY_SIZE])
{
    struct watched_name *name;
    snprintf(key, KEY_SIZE, "%d/%s", folder, file);
    HASH_FIND_STR(watch->names, key, name);
    return name;
}

/* Adds `writers` to those that the file at the name may have. False if there is no file. */
static bool watch_inode(struct watch *watch, struct watched_name *name, int writers)
{
    int number = add_watch(watch, name->path, INODE_EVENTS | IN_DONT_FOLLOW | IN_MASK_ADD);
    if (number < 0)
        return false;
    struct watched_inode *inode;
    HASH_FIND_INT(watch->inodes, &number, inode);
    if (!inode) {
        inode = arena_alloc(watch->arena, sizeof *inode);
        if (!inode)
            return false;
        *inode = (struct watched_inode){.watch = number, .writers = name->writers};
        HASH_ADD_INT(watch->inodes, watch, inode);
        watch->arena->failed |= !inode->hh.tbl;
    }
    inode->name = name;
    inode->writers += writers;
    return true;
}

static void count_off(struct watched_name *name, int *expected, const char *why)
{
    if (*expected > 0)
        --*expected;
    else
        doubt(name, why);
}

static void on_inode_event(struct watched_inode *inode, uint32_t mask)
{
    struct watched_name *name = inode->name;
    if (mask & IN_CLOSE_WRITE)
        count_off(name, &inode->writers, other_writer);
    if (mask & IN_MODIFY && !inode->writers && !name->resizes && !name->sets_times)
        doubt(name, other_writer);
}

/* lld renames its output while the file is open, so the writers move with the file. */
static void carry_over(struct watch *watch, struct watched_name *from, struct watched_name *to)
{
    to->writers += from->writers;
    to->opens += from->opens;
    from->writers = from->opens = 0;
    if (from->doubt)
        doubt(to, from->doubt);
    for (struct watched_inode *inode = watch->inodes; inode; inode = inode->hh.next)
        if (inode->name == from)
            inode->name = to;
}

static void on_name_event(struct watch *watch, struct watched_name *name,
                          const struct inotify_event *event)
{
    uint32_t mask = event->mask;
    if (mask & (IN_CREATE | IN_MOVED_TO) && !(mask & IN_ISDIR)) {
        name->follow_inode = true;
        watch->inodes_wanted = true;
    }
    if (mask & IN_CREATE)
        count_off(name, &name->creations, "another process created it");
    if (mask & (IN_DELETE | IN_MOVED_FROM))
        count_off(name, &name->removals, "another process removed it");
    if (mask & IN_MOVED_FROM) {
        watch->moving = name;
        watch->cookie = event->cookie;
    }
    if (mask & IN_MOVED_TO) {
        count_off(name, &name->arrivals, "another process replaced it");
        if (watch->moving && watch->cookie == event->cookie)
            carry_over(watch, watch->moving, name);
    }
    if (mask & IN_MODIFY)
        name->modified = true;
    if (mask & IN_OPEN && name->writers) /* a later runner may be gone by the build's end */
        look_for_other_runner(name);
    if (mask & IN_OPEN)
        name->opens++;
    if (mask & IN_CLOSE)
        name->opens--;
    if (mask & IN_CLOSE_WRITE)
        count_off(name, &name->writers, other_writer);
    if (mask & IN_MODIFY && !name->writers && !name->resizes && !name->sets_times)
        doubt(name, other_writer);
    if (mask & IN_ATTRIB && !name->writers && !name->sets_mode && !name->sets_times)
        doubt(name, "another process changed its attributes");
}

static void on_event(struct watch *watch, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW) {
        watch->failure = "inotify lost events";
    } else if (event->len) {
        char key[KEY_SIZE];
        struct watched_name *name = find_name(watch, event->wd, event->name, key);
        if (name)
            on_name_event(watch, name, event);
    } else {
        struct watched_inode *inode;
        HASH_FIND_INT(watch->inodes, &event->wd, inode);
        if (inode)
            on_inode_event(inode, event->mask);
    }
}

void watch_drain(struct watch *watch)
{
    _Alignas(struct inotify_event) char events[16 * 1024];
    if (!watch->arena || watch->fd < 0)
        return;
    /* A read that leaves room for one more event has emptied the queue. */
    ssize_t got;
    do {
        got = read(watch->fd, events, sizeof events);
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(events + at);
            on_event(watch, event);
            at += (ssize_t)(sizeof *event + event->len);
        }
    } while (got > (ssize_t)sizeof events / 2);
    if (got < 0 && errno != EAGAIN)
        watch->failure = "inotify cannot be read";
    if (!watch->inodes_wanted)
        return;
    watch->inodes_wanted = false;
    for (struct watched_name *name = watch->names; name; name = name->hh.next) {
        if (name->follow_inode)
            watch_inode(watch, name, 0);
        name->follow_inode = false;
    }
}

struct watched_name *watch_name(struct watch *watch, struct arena *arena, const char *path)
{
    if (!watch->arena) {
        watch->arena = arena;
        watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (watch->fd < 0)
            watch->failure = arena_printf(
                arena, "inotify is not available: %s",
                errno == EMFILE ? "fs.inotify.max_user_instances is reached" : strerror(errno));
    }
    int folder = watch->failure ? -1 : watch_folder_of(watch, path);
    if (folder < 0)
        return NULL;
    watch_drain(watch);
    char key[KEY_SIZE];
    struct watched_name *name = find_name(watch, folder, path_name(path), key);
    if (name)
        return name;
    name = arena_alloc(arena, sizeof *name);
    if (!name)
        return NULL;
    *name = (struct watched_name){.path = arena_strdup(arena, path), .folder = folder};
    const char *kept = arena_strdup(arena, key);
    HASH_ADD_KEYPTR(hh, watch->names, kept, strlen(kept), name);
    arena->failed |= !name->hh.tbl;
    return name;
}

static const struct marked_folder *marked_folder_of(struct watch *watch,
                                                    const struct watched_name *name)
{
    struct marked_folder *folder = watch->marked_folders;
    while (folder && folder->watch != name->folder)
        folder = folder->next;
    if (folder || watch->marked_count == MOST_MARKED_FOLDERS)
        return folder;
    folder = arena_alloc(watch->arena, sizeof *folder);
    if (!folder)
        return NULL;
    *folder = (struct marked_folder){.watch = name->folder,
                                     .fd = writer_mark_open_folder(name->path),
                                     .next = watch->marked_folders};
    watch->marked_folders = folder;
    watch->marked_count++;
    return folder;
}

void watch_expect_writer(struct watch *watch, struct watched_name *name, bool exists)
{
    name->marked = marked_folder_of(watch, name);
    if (name->marked)
        writer_mark_set(name->marked->fd, name->path);
    look_for_other_runner(name);
    if (exists)
        watch_inode(watch, name, 1);
    name->writers++;
}

void watch_check_path(struct watch *watch, struct watched_name *name, const char *path)
{
    if (!watch->failure && watch_folder_of(watch, path) != name->folder)
        doubt(name, "another process moved its folder");
}

/* NFS and SMB also refuse a lease for which the server has given no delegation. */
static bool leases_are_local(int fd)
{
    struct statfs status;
    if (fstatfs(fd, &status))
        return true;
    uint32_t type = (uint32_t)status.f_type;
    return type != NFS_SUPER_MAGIC && type != CIFS_SUPER_MAGIC && type != SMB2_SUPER_MAGIC;
}

void watch_check_writers(struct watch *watch, struct watched_name *name)
{
    watch_drain(watch);
    if (name->writers) /* the build's own, which would hide another */
        return;
    int fd = open_to_hash(name->path);
    if (fd < 0) {
        doubt(name, errno == ENOENT ? "another process removed it" : "it cannot be read");
        return;
    }
    /* The kernel grants a read lease only while the file has no writer. It announces a new writer
     * with a signal, and SIGURG is ignored by default. close() ends the lease. */
    fcntl(fd, F_SETSIG, SIGURG);
    int refusal = fcntl(fd, F_SETLEASE, F_RDLCK) ? errno : 0;
    bool local = refusal && leases_are_local(fd);
    /* Two closes at one instant may give one event, which leaves an open that has no close. One
     * such open may be a reader's, unless a write lease shows that no other process has the file.
     */
    int readers = !refusal && name->opens > 0 && !fcntl(fd, F_SETLEASE, F_WRLCK) ? 0 : 1;
    close_fd(&fd);
    watch_drain(watch);
    if (local && refusal == EAGAIN)
        doubt(name, "another process has it open for writing");
    else if (local && refusal == EACCES)
        doubt(name, "it belongs to another user");
    else if (refusal && name->opens > 0)
        doubt(name, "another process has it open");
    else if (name->opens > readers)
        doubt(name, "another process opened it, and may have written to it");
}

const char *watch_doubt(struct watch *watch, const struct watched_name *name)
{
    watch_drain(watch);
    if (watch->failure)
        return watch->failure;
    if (name->doubt)
        return name->doubt;
    if (name->writers || name->creations || name->removals || name->arrivals)
        return "a change that the build began was not seen to end";
    return NULL;
}

/* The last close() of an inotify descriptor waits some 10 ms for the kernel to free the watches.
 * So the descriptor is sent into a socket, along with that socket. The kernel's collector of such
 * cycles then closes both, on a thread of its own since Linux 6.8. */
void watch_close(struct watch *watch)
{
    if (!watch->arena || watch->fd < 0)
        return;
    for (struct marked_folder *folder = watch->marked_folders; folder; folder = folder->next)
        close_fd(&folder->fd);
    for (int number = 1; number <= watch->last_watch; number++)
        inotify_rm_watch(watch->fd, number);
    int ends[2] = {-1, -1};
    if (!socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends)) {
        int sent[] = {watch->fd, ends[1]};
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sent)] = {0};
        struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof sent), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), sent, sizeof sent);
        sendmsg(ends[0], &message, MSG_DONTWAIT);
    }
    close_fd(&watch->fd);
    close_fd(&ends[1]);
    close_fd(&ends[0]);
}
