/* The checks that run a program: the compilers, and the runner's probe. */
#include "client/cli/tools/doctor_programs.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "client/cli/tools/doctor.h"
#include "toolchain/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    RUN_SECONDS = 30,
    MOST_KEPT = 8192
};

static pid_t spawn(char *const *argv, int output)
{
    const int fds[] = {SPAWN_DEV_NULL, output, output};
    return process_spawn(&(struct spawn_options){.argv = argv, .fds = fds, .fd_count = COUNT(fds)});
}

bool doctor_run(struct arena *arena, char *const *argv, int seconds, char **printed)
{
    int ends[2] = {-1, -1}, status = -1;
    pid_t pid = pipe2(ends, O_CLOEXEC) ? -1 : spawn(argv, ends[1]);
    *printed = pid < 0 ? arena_printf(arena, "run %s: %s", argv[0], strerror(errno)) : "";
    close_fd(&ends[1]);
    struct deadline deadline = {now_ms() + seconds * INT64_C(1000), -1};
    for (ssize_t size = 1; pid > 0 && size > 0;) {
        char text[MOST_KEPT];
        struct error error;
        if (now_ms() > deadline.at || !deadline_wait(deadline, ends[0], POLLIN, &error)) {
            *printed = arena_printf(arena, "%s did not end in %d s", argv[0], seconds);
            kill(pid, SIGKILL);
            break;
        }
        size = read(ends[0], text, sizeof text);
        if (size > 0 && strlen(*printed) < MOST_KEPT)
            *printed = arena_printf(arena, "%s%.*s", *printed, (int)size, text);
    }
    close_fd(&ends[0]);
    if (pid > 0)
        process_wait(pid, &status);
    if (status && !**printed)
        *printed = "it failed without a message";
    return !status;
}

/* The first line that has the word, or else the first line. */
static char *line_with(struct arena *arena, const char *text, const char *word)
{
    const char *line = strstr(text, word);
    while (line && line > text && line[-1] != '\n')
        line--;
    line = line ? line : text;
    return arena_strndup(arena, line, strcspn(line, "\n"));
}

static bool run_compiler(struct arena *arena, struct strings compiler, const char *const *arguments,
                         char **printed)
{
    struct strings argv = {0};
    for (size_t i = 0; i < compiler.count; i++)
        strings_add(arena, &argv, compiler.items[i]);
    while (*arguments)
        strings_add(arena, &argv, *arguments++);
    *printed = (char *)out_of_memory.message;
    if (arena->failed)
        return false;
    if (!argv.items)
        return false;
    return doctor_run(arena, argv.items, RUN_SECONDS, printed);
}

static void check_compiler(struct doctor *doctor, enum language language)
{
    /* Each trial needs the standard headers; for C and C++, also the assembler and the linker. */
    static const struct {
        const char *check, *remedy, *trial[10];
    } compilers[] = {
        [LANGUAGE_C] = {"c",
                        "Install gcc and the C library's headers, or set CC",
                        {"-shared", "-include", "stdio.h", "-xc", "/dev/null", "-o", "/dev/null"}},
        [LANGUAGE_CXX] = {"c++",
                          "For C++ sources, install g++, or set CXX",
                          {"-shared", "-include", "cstdio", "-xc++", "/dev/null", "-o",
                           "/dev/null"}},
        [LANGUAGE_CUDA] = {"cuda",
                           "For .cu sources, install the CUDA toolkit and a host compiler that it "
                           "supports, or set NVCC or CUDA_HOME",
                           {"-M", "-x", "cu", "/dev/null"}}};
    struct arena *arena = doctor->arena;
    const char *check = compilers[language].check, *remedy = compilers[language].remedy;
    enum severity bad = language == LANGUAGE_C ? SEVERITY_PROBLEM : SEVERITY_WARNING;
    struct strings words = {0};
    struct error error;
    char *version, *trial;
    if (!compiler_find(arena, language, NULL, &words, &error)) {
        doctor_note(doctor, check, bad, remedy, "%s", error.message);
        return;
    }
    const char *name = strings_join(arena, words.items, words.count, " ");
    bool may_try = language != LANGUAGE_CUDA || strstr(name, "nvcc");
    if (!run_compiler(arena, words, (const char *[]){"--version", NULL}, &version))
        doctor_note(doctor, check, bad, remedy, "%s does not run: %s", name,
                    line_with(arena, version, "error"));
    else if (may_try && !run_compiler(arena, words, compilers[language].trial, &trial))
        doctor_note(doctor, check, bad, remedy, "%s cannot build a module: %s", name,
                    line_with(arena, trial, "error"));
    else
        doctor_note(doctor, check, SEVERITY_OK, NULL, "%s: %s", name,
                    line_with(arena, version, "release"));
}

static void check_tracing(struct doctor *doctor, const Admin__Health *health)
{
    const char *allow = "Use Linux 5.5 or later, and let the container or service use seccomp "
                        "listeners or ptrace";
    char runner[PATH_MAX], *printed;
    struct error error;
    bool installed = installed_path(runner, INSTALLED_RUNNER, &error);
    if (installed && access(runner, X_OK))
        installed = fail_errno(&error, "%s", runner);
    if (!installed)
        doctor_note(doctor, "tracing", SEVERITY_PROBLEM, "Install kerncache again", "%s",
                    error.message);
    else if (!doctor_run(doctor->arena, (char *[]){runner, "--probe", NULL}, RUN_SECONDS, &printed))
        doctor_note(doctor, "tracing", SEVERITY_PROBLEM, allow,
                    "builds run here but are not stored: %s",
                    line_with(doctor->arena, printed, ""));
    else if (starts_with(printed, "ptrace"))
        doctor_note(doctor, "tracing", SEVERITY_WARNING,
                    "For faster builds, let the container or service use seccomp listeners",
                    "builds are traced with ptrace");
    else
        doctor_note(doctor, "tracing", SEVERITY_OK, NULL, "builds are traced with %s",
                    line_with(doctor->arena, printed, ""));
    if (health && health->untraced_builds)
        doctor_note(doctor, "tracing", SEVERITY_WARNING, "'kerncache why' gives the cause of each",
                    "builds that the daemon did not store for lack of a trace: %ju",
                    (uintmax_t)health->untraced_builds);
}

void doctor_check_programs(struct doctor *doctor, const Admin__Health *health)
{
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_CUDA; language++)
        check_compiler(doctor, language);
    check_tracing(doctor, health);
}
