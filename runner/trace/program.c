#include "runner/trace/program.h"

#include "base/files.h"
#include "base/text.h"

#include <elf.h>
#include <limits.h>
#include <unistd.h>

/* Both as in the kernel. */
enum {
    MOST_LINKS = 40,
    SHEBANG_SIZE = 256
};

/* Observes the first link in `path`, and rewrites the path to go through its target. */
static bool follow_first_link(struct trace *trace, char *path)
{
    char prefix[PATH_MAX], text[PATH_MAX], remainder[PATH_MAX];
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        path_format(prefix, "%.*s", (int)end, path);
        ssize_t size = readlink(prefix, text, sizeof text - 1);
        if (size < 0)
            continue;
        text[size] = '\0';
        trace_observe(trace, prefix, false, USE_NOFOLLOW);
        path_format(remainder, "%s", path + end);
        int kept = *text == '/' ? 0 : (int)(path_name(prefix) - prefix);
        bool fits = path_format(path, "%.*s%s%s", kept, prefix, text, remainder);
        path_tidy(path);
        return fits;
    }
    return false;
}

void program_observe_links(struct trace *trace, const char *start)
{
    char path[PATH_MAX];
    path_format(path, "%s", start);
    for (int links = 0; links < MOST_LINKS; links++)
        if (!follow_first_link(trace, path))
            break;
}

static bool read_elf_interpreter(int fd, char *path)
{
    Elf64_Ehdr file;
    if (pread(fd, &file, sizeof file, 0) != sizeof file || memcmp(file.e_ident, ELFMAG, SELFMAG) ||
        file.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (unsigned i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr part;
        if (pread(fd, &part, sizeof part, (off_t)(file.e_phoff + i * sizeof part)) != sizeof part)
            break;
        if (part.p_type == PT_INTERP && part.p_filesz < PATH_MAX)
            return pread(fd, path, part.p_filesz, (off_t)part.p_offset) > 0;
    }
    return false;
}

static bool read_shebang(int fd, char *path)
{
    char line[SHEBANG_SIZE + 1] = "";
    if (pread(fd, line, SHEBANG_SIZE, 0) < 2 || !starts_with(line, "#!"))
        return false;
    const char *start = line + 2 + strspn(line + 2, " \t");
    return path_format(path, "%.*s", (int)strcspn(start, " \t\n"), start);
}

void program_observe(struct trace *trace, struct traced_path *program)
{
    static const char *const print_user[] = {"groups", "id", "whoami", NULL};
    trace->asked_user |= matches_any(path_name(program->path), print_user);
    if (!strcmp(path_name(program->path), "date")) /* reading the clock takes no system call */
        trace_mark_uncached(trace, REASON_TIME_MACRO, "the build ran %s", program->path);
    program->uses |= USE_NOFOLLOW;
    program_observe_links(trace, program->path);
    if (gains_rights(program->path))
        trace_mark_uncached(trace, REASON_NO_TRACING,
                            "%s is set-user-ID or the like, and gains no rights while it is traced",
                            program->path);
    int fd = open_to_hash(program->path);
    if (fd < 0)
        return;
    char interpreter[PATH_MAX] = "", path[PATH_MAX];
    program->script = read_shebang(fd, interpreter);
    bool found = program->script;
    if (!found)
        found = read_elf_interpreter(fd, interpreter);
    close(fd);
    bool relative = *interpreter != '/';
    if (found && path_format(path, "%s/%s", relative ? trace->cwd : "", interpreter)) {
        path_tidy(path);
        trace_observe(trace, path, relative, USE_EXEC | USE_READ);
    }
}
