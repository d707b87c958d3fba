#include "client/lib/transport/silence_mark.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/transport/library_lock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RANGE_BITS = 16, /* a socket's range of the file has one byte for each millisecond */
    NOTE_SLOTS = 64,
    NOTE_LASTS_MS = 10 * 60 * 1000
};

struct backlog_note {
    int64_t range, silent_ms, written_ms;
};

/* Returns -1 unless the file is this user's alone. $TMPDIR comes last, as it may differ between the
 * processes of one job. */
static int open_marks(int flags)
{
    const char *folders[] = {"/dev/shm", "/tmp", system_temporary_folder()};
    for (size_t i = 0; i < COUNT(folders); i++) {
        char path[PATH_MAX];
        struct stat status;
        if (!path_format(path, "%s/kerncache-%u.silence", folders[i], geteuid()))
            continue;
        int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
        if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
            status.st_uid == geteuid() && status.st_nlink == 1 && !(status.st_mode & 077))
            return fd;
        close_fd(&fd);
    }
    return -1;
}

/* The start of a socket's range, or -1 if the socket is gone. */
static int64_t range_of(const char *socket)
{
    struct stat status;
    if (stat(socket, &status))
        return -1;
    uint64_t identity[] = {status.st_dev, status.st_ino, status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec};
    struct digest digest = digest_of(identity, sizeof identity);
    uint64_t number;
    memcpy(&number, &digest, sizeof number);
    return (int64_t)(number >> (RANGE_BITS + 2) << RANGE_BITS);
}

static off_t note_offset(int64_t range)
{
    return (range >> RANGE_BITS) % NOTE_SLOTS * (off_t)sizeof(struct backlog_note);
}

void silence_mark_leave(const char *socket, struct channel *channel, int64_t silent_ms)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = range_of(socket), .l_len = silent_ms};
    Wire__Hello hello = hello_message();
    struct error ignored; /* without a mark, each process waits for itself */
    library_lock();       /* the child of a fork() would keep the lock for good */
    struct descriptors marks = {.fds = {open_marks(O_CREAT)}, .count = 1};
    bool locked = fcntl(marks.fds[0], F_OFD_SETLK, &lock) == 0;
    if (locked && channel_queue(channel, &hello.base, &marks, &ignored))
        channel_flush(channel, &ignored);
    descriptors_close(&channel->to_send);
    descriptors_close(&marks);
    library_unlock();
}

void silence_mark_note_backlog(const char *socket, int64_t silent_ms)
{
    struct backlog_note note = {
        .range = range_of(socket), .silent_ms = silent_ms, .written_ms = wall_ms()};
    int marks = open_marks(O_CREAT);
    if (note.range >= 0 && lseek(marks, note_offset(note.range), SEEK_SET) >= 0)
        write_all(marks, &note, sizeof note);
    close_fd(&marks);
}

static int64_t longest_lock(int marks, int64_t range)
{
    for (int64_t longest = 0;;) {
        struct flock lock = {.l_type = F_WRLCK, .l_start = range + longest, .l_len = 1};
        if (fcntl(marks, F_OFD_GETLK, &lock))
            return longest;
        if (lock.l_type == F_UNLCK || lock.l_start != range || lock.l_len <= longest)
            return longest;
        longest = lock.l_len;
    }
}

static int64_t noted_silence(int marks, int64_t range)
{
    struct backlog_note note;
    if (pread(marks, &note, sizeof note, note_offset(range)) != sizeof note)
        return 0;
    bool current = note.range == range && llabs(wall_ms() - note.written_ms) < NOTE_LASTS_MS;
    return current ? note.silent_ms : 0;
}

int64_t silence_mark_read(const char *socket, bool backlog_full)
{
    int marks = open_marks(0);
    if (marks < 0)
        return 0;
    int64_t range = range_of(socket);
    int64_t locked = range < 0 ? 0 : longest_lock(marks, range);
    int64_t noted = range < 0 || !backlog_full ? 0 : noted_silence(marks, range);
    close_fd(&marks);
    return locked > noted ? locked : noted;
}
