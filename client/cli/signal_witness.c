#include "client/cli/signal_witness.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SENDER_MS = 20,        /* Slurm and systemd signal a job's processes one after the other */
    SAME_BURST_MS = 250,   /* two equal signals may arrive as one there, and as two here */
    LONGEST_LAG_MS = 1000, /* of a witness that does not get to run */
    MOST_STATUS_BYTES = 64 * 1024
};

/* In memory that both processes share. */
struct signal_witness {
    pid_t pid;
    _Atomic int64_t got_ms[NSIG]; /* the witness's */
    int64_t judged_ms[NSIG];      /* the value of `got_ms` at the last question */
};

/* A signal is noted before it is taken, so one that is no longer pending has been noted. */
static void note_signals(struct signal_witness *witness)
{
    sigset_t signals;
    sigfillset(&signals);
    struct pollfd arrival = {.fd = signalfd(-1, &signals, 0), .events = POLLIN};
    while (arrival.fd >= 0 && poll(&arrival, 1, -1) > 0) {
        sigpending(&signals);
        for (int number = 1; number < NSIG; number++)
            if (sigismember(&signals, number) == 1)
                witness->got_ms[number] = now_ms();
        while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
            continue;
    }
}

struct signal_witness *signal_witness_start(void)
{
    struct signal_witness *witness =
        mmap(NULL, sizeof *witness, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (witness == MAP_FAILED)
        return NULL;
    pid_t pid = process_fork_dependent();
    if (pid < 0)
        return NULL;
    if (pid > 0) {
        witness->pid = pid;
        return witness;
    }
    prctl(PR_SET_NAME, "signal-witness"); /* `pkill kerncache` must not pass for a signal to all */
    closefrom(STDIN_FILENO);
    note_signals(witness);
    _exit(EXIT_FAILURE);
}

void signal_witness_stop(struct signal_witness *witness)
{
    if (!witness)
        return;
    int status;
    if (waitpid(witness->pid, &status, WNOHANG) == 0) { /* else its pid may be another's by now */
        kill(witness->pid, SIGKILL);
        process_wait(witness->pid, &status);
    }
    munmap(witness, sizeof *witness);
}

static bool is_pending(const struct signal_witness *witness, int number)
{
    static const char name[] = "\nShdPnd:";
    char path[PATH_MAX];
    struct buf status = {0};
    struct error ignored;
    path_format(path, "/proc/%d/status", witness->pid);
    read_file(path, MOST_STATUS_BYTES, &status, &ignored);
    const char *line = strstr(buf_text(&status), name);
    uint64_t pending = line ? strtoull(line + strlen(name), NULL, 16) : 0;
    buf_free(&status);
    return pending >> (number - 1) & 1;
}

bool signal_witness_got(struct signal_witness *witness, int number)
{
    if (!witness)
        return false;
    for (int64_t asked_ms = now_ms();; usleep(1000)) {
        int64_t waited_ms = now_ms() - asked_ms;
        bool pending = is_pending(witness, number);
        if (pending && waited_ms < LONGEST_LAG_MS)
            continue;
        int64_t got_ms = witness->got_ms[number];
        bool is_new = got_ms != witness->judged_ms[number];
        witness->judged_ms[number] = got_ms;
        if (pending || is_new || (got_ms && asked_ms - got_ms < SAME_BURST_MS))
            return true;
        if (waited_ms >= SENDER_MS)
            return false;
    }
}
