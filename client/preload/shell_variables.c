/* This changes `environ` itself, since bash has a setenv() of its own that is not yet usable. */
#include "client/preload/shell_variables.h"

#include "base/text.h"
#include "client/preload/child_environment.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_COMMAND_LINE = 16384
};

struct script_text {
    const char *start, *end;
};

/* Or a program that shows its environment, or that hands it to a shell without this library. */
static bool is_shell(void)
{
    static const char names[] =
        " sh dash bash ash ksh mksh zsh csh tcsh fish env printenv kerncache ";
    const char *name = program_invocation_short_name;
    name += *name == '-'; /* a login shell */
    for (const char *at = names; *name && (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

static bool is_before(struct script_text text, const char *at, const char *word)
{
    size_t size = strlen(word);
    return (size_t)(at - text.start) >= size && !memcmp(at - size, word, size);
}

/* For `rest`, the text after ${NAME: whether a value for an unset variable follows. */
static bool gives_default(struct script_text rest)
{
    const char *at = rest.start + (rest.start < rest.end && *rest.start == ':');
    return rest.end - at >= 2 && (*at == '-' || *at == '=') && at[1] != '}';
}

/* Whether the script makes its own choice if the variable is unset, as `${CC:-clang}` and a
 * configure script do. */
static bool has_own_default(struct script_text text, const char *name, size_t size)
{
    bool tests = false, assigns = false;
    for (const char *at = text.start; (at = memmem(at, text.end - at, name, size)); at += size) {
        struct script_text rest = {.start = at + size, .end = text.end};
        char before = at > text.start ? at[-1] : ' ',
             after = rest.start < rest.end ? *rest.start : ' ';
        if (isalnum(before) || before == '_' || isalnum(after) || after == '_')
            continue;
        if (is_before(text, at, "${") && gives_default(rest))
            return true;
        const char *expansion = at - (before == '{');
        tests |= is_before(text, expansion, "-z \"$") || is_before(text, expansion, "-n \"$");
        assigns |= after == '=';
    }
    return tests && assigns;
}

/* The shell's arguments, among them the text after -c. */
static struct script_text read_command_line(char *buffer)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, buffer, MOST_COMMAND_LINE - 1);
    if (fd >= 0)
        close(fd);
    size = size < 0 ? 0 : size;
    buffer[size] = '\0';
    return (struct script_text){.start = buffer, .end = buffer + size};
}

/* Maps the first argument that is a file. */
static struct script_text map_script(struct script_text arguments)
{
    struct stat status;
    const char *word = arguments.start + strlen(arguments.start) + 1;
    while (word < arguments.end &&
           (syscall(SYS_newfstatat, AT_FDCWD, word, &status, 0) || !S_ISREG(status.st_mode)))
        word += strlen(word) + 1;
    int fd = word < arguments.end ? open(word, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return (struct script_text){.start = word, .end = word};
    const char *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (start == MAP_FAILED)
        return (struct script_text){.start = word, .end = word};
    return (struct script_text){.start = start, .end = start + status.st_size};
}

static void hide(const char *made_up)
{
    char **kept = environ;
    for (char **variable = environ; *variable; variable++)
        if (!environment_is_made_up(made_up, *variable))
            *kept++ = *variable;
    *kept = NULL;
}

static void show(const char *made_up)
{
    size_t count = list_count(environ), most = count + 2;
    for (const char *at = made_up; (at = strchr(at, ':')); at++)
        most++;
    char **shown = malloc(most * sizeof *shown + strlen(made_up) + 1);
    if (!shown)
        return;
    memcpy(shown, environ, count * sizeof *shown);
    char *items = (char *)(shown + most), buffer[MOST_COMMAND_LINE];
    stpcpy(items, made_up);
    struct script_text arguments = read_command_line(buffer), script = map_script(arguments);
    for (char *item; (item = strsep(&items, ":"));) {
        char *sign = strchr(item, '=');
        if (!sign || sign == item)
            continue;
        size_t size = (size_t)(sign - item);
        *sign = '\0';
        bool needed = !environment_find(environ, item) && !has_own_default(arguments, item, size) &&
                      !has_own_default(script, item, size);
        *sign = '=';
        if (needed)
            shown[count++] = item;
    }
    shown[count] = NULL;
    environ = shown;
    if (script.end > script.start)
        munmap((void *)script.start, script.end - script.start);
}

void shell_variables_apply(void)
{
    const char *made_up = environment_find(environ, SHELL_VARIABLES);
    if (!made_up)
        return;
    hide(made_up);
    if (is_shell())
        show(made_up);
}
