#include "runner/exec/command.h"

#include "base/clock.h"
#include "base/files.h"
#include "runner/process/process_tree.h"
#include "runner/sandbox/sandbox.h"
#include "runner/trace/processes.h"
#include "runner/trace/tracer.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HEARTBEAT_MS = 100,
    /* Each write of an output queues inotify events, and a large output fills that queue in some
     * 20 ms. Without a pause, though, each write would wake the runner. */
    DRAIN_PAUSE_MS = 3,
    /* mold returns before its last process has unmapped the output, and bash does not wait for a
     * process substitution. A process that ends this soon counts as a part of the command. */
    STRAGGLER_MS = 100,
    BACKGROUND_MS = 2000, /* in the foreground, a longer one gets this long to finish its work */
    STRAGGLER_POLL_MS = 5,
    EXIT_NOT_STARTED = 127
};

static int signal_fd = -1;
static sigset_t original_mask;
static bool sigchld_was_ignored;

struct running_command {
    struct build *build;
    char *const *argv;
    struct tracer tracer;
    pid_t pid;
    int socket_fd; /* to the child, which sends a struct error if it cannot execute */
    bool ended;
    int64_t ended_at;
};

bool command_hold_signals(struct error *error)
{
    static const int held[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGPIPE};
    assert(signal_fd < 0);
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        sigaddset(&set, held[i]);
    /* With SIGCHLD ignored, children leave no exit status. */
    sigchld_was_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    sigprocmask(SIG_BLOCK, &set, &original_mask);
    signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    process_tree_adopt_orphans();
    if (signal_fd < 0)
        return fail_errno(error, "signalfd");
    return true;
}

static bool redirect(const struct build *build)
{
    if (build->input) {
        int input = open(build->input, O_RDONLY | O_CLOEXEC);
        if (input < 0 || dup2(input, STDIN_FILENO) < 0)
            return false;
    }
    const struct capture *printed =
        build->printed.write_end >= 0 ? &build->printed : &build->diagnostics;
    if (dup2(printed->write_end, STDOUT_FILENO) < 0)
        return false;
    return dup2(build->diagnostics.write_end, STDERR_FILENO) >= 0;
}

static bool prepare_child(const struct build *build, struct error *error)
{
    if (chdir(build->cwd))
        return fail_errno(error, "enter %s", build->cwd);
    if (!redirect(build))
        return fail_errno(error, "redirect the compiler");
    return sandbox_restrict(error);
}

static void exec_child(const struct running_command *command, int socket_fd)
{
    const struct build *build = command->build;
    struct error error;
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    if (sigchld_was_ignored)
        signal(SIGCHLD, SIG_IGN);
    if (!build->run->foreground) /* the daemon's libraries may have left descriptors open */
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    bool ready = prepare_child(build, &error);
    if (command->tracer.kind && !tracer_enter(&command->tracer, socket_fd))
        _exit(EXIT_NOT_STARTED);
    /* The parent sends one byte once tracer_attach() is done. An error that was written earlier
     * would be read as the tracer's message. */
    char go;
    if (read(socket_fd, &go, 1) == 1 && ready) {
        execve(command->argv[0], command->argv, build->environment.items);
        error_set_errno(&error, "run the compiler %s", command->argv[0]);
        error.code = ERR_INVALID;
    }
    write_all(socket_fd, &error, sizeof error);
    _exit(EXIT_NOT_STARTED);
}

/* Attaches the tracer to the new child, and then lets the child go on to execve(). */
static bool release_child(struct running_command *command, struct error *error)
{
    struct tracer *tracer = &command->tracer;
    if (tracer->kind && !tracer_attach(tracer, command->pid, command->socket_fd, error))
        return false;
    if (!write_all(command->socket_fd, "", 1))
        return fail_errno(error, "start the compiler");
    return true;
}

/* `kind` is NULL for no tracer. A failure leaves no child, so another kind may be tried. */
static bool fork_child(struct running_command *command, const struct tracer_kind *kind,
                       struct error *error)
{
    int ends[2];
    assert(command->socket_fd < 0);
    command->tracer.kind = kind;
    if (kind && !tracer_prepare(&command->tracer, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_errno(error, "make a socket pair");
    command->pid = fork();
    if (command->pid == 0)
        exec_child(command, ends[1]);
    close_fd(&ends[1]);
    command->socket_fd = ends[0];
    if (command->pid < 0) {
        error_set_errno(error, "start the compiler");
    } else {
        if (release_child(command, error))
            return true;
        kill(command->pid, SIGKILL);
        waitpid(command->pid, NULL, 0);
    }
    tracer_detach(&command->tracer);
    close_fd(&command->socket_fd);
    return false;
}

/* Tries each of `kinds`. If none works, the build is marked as uncached, with all the reasons. */
static bool fork_traced_child(struct running_command *command,
                              const struct tracer_kind *const *kinds)
{
    struct buf reasons = {0};
    for (; *kinds; kinds++) {
        struct error error;
        if (fork_child(command, *kinds, &error))
            break;
        buf_printf(&reasons, "%s%s", reasons.size ? "; " : "", error.message);
    }
    if (*kinds)
        command->build->tracer = (*kinds)->name;
    else
        trace_mark_uncached(&command->build->trace, REASON_NO_TRACING, "%s", buf_text(&reasons));
    buf_free(&reasons);
    return *kinds;
}

static bool start(struct running_command *command, bool traced, struct error *error)
{
    struct build *build = command->build;
    const struct tracer_kind *const *kinds = NULL;
    if (traced) {
        kinds = tracer_kinds(error);
        if (!kinds)
            return false;
    }
    if (!capture_open(&build->diagnostics, error))
        return false;
    if (build->request->kind != WIRE__KIND__KIND_MODULE && !capture_open(&build->printed, error))
        return false;
    if (traced && fork_traced_child(command, kinds))
        return true;
    return fork_child(command, NULL, error);
}

static void note_memory(struct build *build, uint64_t memory)
{
    if (memory > build->peak_memory)
        build->peak_memory = memory;
}

static void reap(struct running_command *command)
{
    int status;
    struct rusage usage;
    for (;;) {
        pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
        if (pid <= 0)
            return;
        if (WIFSTOPPED(status)) {
            tracer_resume(&command->tracer, pid, status);
            continue;
        }
        tracer_forget(&command->tracer, pid);
        if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
            processes_note_exit(&command->build->trace, pid);
        note_memory(command->build, (uint64_t)usage.ru_maxrss * 1024);
        if (pid == command->pid) {
            command->build->status = status;
            command->ended = true;
            command->ended_at = now_ms();
        }
    }
}

static bool read_signals(struct running_command *command, struct error *error)
{
    struct signalfd_siginfo info;
    /* One signal at a time: under ptrace SIGCHLD never stops coming, and the pipes must be read
     * too. */
    if (read(signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            reap(command);
        else if (info.ssi_signo == SIGPIPE)
            return true;
        else if (!command->build->run->foreground)
            return fail(error, ERR_CANCELLED, "the build was stopped by signal %u", info.ssi_signo);
        else if (info.ssi_code != SI_KERNEL && !command->ended) /* a terminal signals the group */
            kill(command->pid, (int)info.ssi_signo);
    }
    return true;
}

static void send_heartbeat(struct build *build)
{
    Wire__Heartbeat heartbeat = WIRE__HEARTBEAT__INIT;
    heartbeat.memory = process_tree_memory();
    note_memory(build, heartbeat.memory);
    struct error ignored; /* a closed channel shows in poll() */
    if (!build->control.out.size &&
        !channel_queue(&build->control, &heartbeat.base, NULL, &ignored))
        return;
    channel_flush(&build->control, &ignored);
}

/* A traced process cannot outlive the runner, as each of its stopped calls would fail. So what the
 * command leaves running is killed, and the result, which lacks that work, is not stored. */
static bool is_over(struct running_command *command)
{
    struct build *build = command->build;
    if (!command->ended)
        return false;
    if (!process_tree_has_running_child() && !processes_any_running(&build->trace))
        return true;
    int64_t waited = now_ms() - command->ended_at;
    if (waited < STRAGGLER_MS)
        return false;
    trace_mark_uncached(&build->trace, REASON_SIDE_EFFECT, "the command left a process running");
    return !build->run->foreground || build->status || waited >= BACKGROUND_MS;
}

static bool supervise(struct running_command *command, struct error *error)
{
    struct build *build = command->build;
    assert(command->pid > 0 && command->socket_fd >= 0);
    enum {
        TRACER,
        PRINTED,
        DIAGNOSTICS,
        SIGNALS,
        CONTROL,
        CHANGES,
        WATCHED
    };
    struct watch *watch = &build->trace.watch;
    for (int64_t heartbeat = now_ms() + HEARTBEAT_MS, drain_at = 0; !is_over(command);) {
        bool pausing = now_ms() < drain_at;
        struct pollfd fds[WATCHED] = {
            [TRACER] = {.fd = command->tracer.fd, .events = POLLIN},
            [PRINTED] = {.fd = build->printed.read_end, .events = POLLIN},
            [DIAGNOSTICS] = {.fd = build->diagnostics.read_end, .events = POLLIN},
            [SIGNALS] = {.fd = signal_fd, .events = POLLIN},
            [CONTROL] = {.fd = build->control.fd, .events = POLLRDHUP},
            [CHANGES] = {.fd = watch->arena && !pausing ? watch->fd : -1, .events = POLLIN},
        };
        int timeout = command->ended ? STRAGGLER_POLL_MS : ms_until(pausing ? drain_at : heartbeat);
        if (poll(fds, WATCHED, timeout) < 0 && errno != EINTR)
            return fail_errno(error, "poll");
        if (fds[TRACER].revents & POLLIN)
            tracer_serve(&command->tracer);
        else if (fds[TRACER].revents & POLLHUP)
            tracer_detach(&command->tracer);
        if (fds[PRINTED].revents)
            capture_read(&build->printed);
        if (fds[DIAGNOSTICS].revents)
            capture_read(&build->diagnostics);
        if (fds[SIGNALS].revents && !read_signals(command, error))
            return false;
        if (fds[CONTROL].revents)
            return fail(error, ERR_CANCELLED, "the build was cancelled");
        if (fds[CHANGES].revents) {
            watch_drain(watch);
            drain_at = now_ms() + DRAIN_PAUSE_MS;
        }
        if (now_ms() >= heartbeat) {
            send_heartbeat(build);
            heartbeat = now_ms() + HEARTBEAT_MS;
        }
    }
    ssize_t got = recv(command->socket_fd, error, sizeof *error, MSG_DONTWAIT);
    return got != sizeof *error; /* exec_child() sent no error */
}

bool command_run(struct build *build, char *const *argv, bool traced, struct error *error)
{
    assert(signal_fd >= 0); /* command_hold_signals() was called */
    struct running_command command = {.build = build,
                                      .argv = argv,
                                      .tracer = {.trace = &build->trace, .fd = -1},
                                      .socket_fd = -1};
    bool ok = start(&command, traced, error);
    close_fd(&build->printed.write_end);
    close_fd(&build->diagnostics.write_end);
    if (ok)
        ok = supervise(&command, error);

    build->lost_process = processes_any_signalled(&build->trace);
    if (!command.ended && command.socket_fd >= 0)
        kill(command.pid, SIGKILL);
    process_tree_kill();
    capture_close(&build->printed);
    capture_close(&build->diagnostics);
    tracer_detach(&command.tracer);
    close_fd(&command.socket_fd);
    return ok;
}
