/* Runs `gcc -c a.c` with the function of libc that its argument names. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GCC "/usr/bin/gcc"

static char *const words[] = {"gcc", "-c", "a.c", NULL};

static int spawn(__typeof__(posix_spawn) *function, const char *file)
{
    pid_t pid;
    int status;
    if (function(&pid, file, NULL, NULL, words, environ) || waitpid(pid, &status, 0) < 0)
        return 1;
    return status != 0;
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    if (!strcmp(name, "execl"))
        return execl(GCC, "gcc", "-c", "a.c", NULL);
    if (!strcmp(name, "execle"))
        return execle(GCC, "gcc", "-c", "a.c", NULL, environ);
    if (!strcmp(name, "execlp"))
        return execlp("gcc", "gcc", "-c", "a.c", NULL);
    if (!strcmp(name, "execv"))
        return execv(GCC, words);
    if (!strcmp(name, "execve"))
        return execve(GCC, words, environ);
    if (!strcmp(name, "execvp"))
        return execvp("gcc", words);
    if (!strcmp(name, "execvpe"))
        return execvpe("gcc", words, environ);
    if (!strcmp(name, "posix_spawn"))
        return spawn(posix_spawn, GCC);
    if (!strcmp(name, "posix_spawnp"))
        return spawn(posix_spawnp, "gcc");
    if (!strcmp(name, "popen"))
        return pclose(popen("gcc -c a.c", "r")) != 0;
    return system("gcc -c a.c") != 0;
}
