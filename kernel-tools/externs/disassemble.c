/* Runs llvm-dis, with no file on disk, and explains its failures. */
#include "kernel-tools/externs/externs.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 120,
    LARGEST_TEXT = 1 << 30,
    BLOCK = 64 * 1024
};

static const char ADVICE[] = "name one with --llvm-dis, or pass the library as a .ll file";

bool is_bitcode(const char *data, size_t size)
{
    return size >= 4 && (!memcmp(data, "BC\xc0\xde", 4) || !memcmp(data, "\xde\xc0\x17\x0b", 4));
}

static bool start_llvm_dis(const char *program, const int streams[3], pid_t *child,
                           struct error *error)
{
    char *const argv[] = {(char *)program, "-o", "-", "-", NULL};
    *child = process_spawn(&(struct spawn_options){.argv = argv, .fds = streams, .fd_count = 3});
    if (*child >= 0)
        return true;
    if (errno == ENOENT)
        return fail(error, ERR_INVALID,
                    "reading bitcode needs llvm-dis, and '%s' was not found: install LLVM, %s",
                    program, ADVICE);
    return fail_errno(error, "run '%s' as llvm-dis", program);
}

static bool read_output(int fd, struct buf *text, struct error *error)
{
    int64_t deadline = now_ms() + TIMEOUT_SECONDS * 1000;
    while (text->size < LARGEST_TEXT) {
        struct pollfd readable = {fd, POLLIN};
        if (!TEMP_FAILURE_RETRY(poll(&readable, 1, ms_until(deadline))))
            return fail(error, ERR_TIMEOUT, "llvm-dis did not finish in %d s", TIMEOUT_SECONDS);
        char *end = buf_reserve(text, BLOCK);
        if (!end)
            return fail_memory(error);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, end, BLOCK));
        if (got < 0)
            return fail_errno(error, "read from llvm-dis");
        if (got == 0)
            return true;
        buf_commit(text, got);
    }
    return fail(error, ERR_LIMIT, "llvm-dis wrote more than %d bytes", LARGEST_TEXT);
}

/* LLVM ends a complaint with: (Producer: 'LLVM17.0.0git' Reader: 'LLVM 14.0.6') */
static long version_after(const char *complaint, const char *label)
{
    const char *at = strstr(complaint, label);
    return at ? strtol(at + strlen(label), NULL, 10) : 0;
}

static bool explain_failure(const char *program, int status, int messages, struct error *error)
{
    char text[512] = "";
    const char *complaint =
        pread(messages, text, sizeof text - 1, 0) > 0 ? trim(text) : "no message";
    text[strcspn(text, "\n")] = '\0';
    long producer = version_after(complaint, "Producer: 'LLVM");
    long reader = version_after(complaint, "Reader: 'LLVM");
    if (reader && producer > reader)
        return fail(error, ERR_INVALID,
                    "'%s' is too old: it is from LLVM %ld, and the bitcode needs the llvm-dis of "
                    "LLVM %ld or later; %s (%s)",
                    program, reader, producer, ADVICE, complaint);
    return fail(error, ERR_INVALID,
                "'%s' %s %d: the bitcode is damaged, or this llvm-dis is too old for it (%s)",
                program, WIFSIGNALED(status) ? "was killed by signal" : "ended with status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), complaint);
}

bool disassemble(const char *program, const struct buf *bitcode, struct buf *text,
                 struct error *error)
{
    int input = memory_file("bitcode", bitcode->data, bitcode->size, error);
    int messages = input < 0 ? -1 : memory_file("messages", "", 0, error);
    int output[2] = {-1, -1}, status = 0;
    pid_t child;
    bool ok = messages >= 0;
    if (ok && pipe2(output, O_CLOEXEC))
        ok = fail_errno(error, "make a pipe");
    if (ok)
        ok = start_llvm_dis(program, (int[]){input, output[1], messages}, &child, error);
    close_fd(&output[1]);
    if (ok) {
        ok = read_output(output[0], text, error);
        if (!ok)
            kill(child, SIGKILL);
        /* Where the host program ignores SIGCHLD there is no status, and the text must tell. */
        process_wait(child, &status);
        if (ok && (status || !text->size))
            ok = explain_failure(program, status, messages, error);
    }
    close_fd(&output[0]);
    close_fd(&messages);
    close_fd(&input);
    return ok;
}
