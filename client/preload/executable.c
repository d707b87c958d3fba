/* System calls are made directly: the functions of libc are cancellation points, and another
 * preloaded library may have wrapped them with code that allocates. */
#include "client/preload/executable.h"

#include "base/text.h"
#include "toolchain/program.h"
#include "toolchain/program_name.h"

#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40, /* in a row, as in the kernel */
    MOST_SEGMENTS = 32,
    MOST_DYNAMIC_ENTRIES = 128
};

static const char *const compiler_names[] = {COMPILER_NAMES, NULL};

/* The linker's name for the header of the file that holds this code. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct elf_file {
    int fd;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    size_t segment_count;
};

static size_t read_at(int fd, void *data, size_t size, size_t offset)
{
    long got = syscall(SYS_pread64, fd, data, size, offset);
    return got > 0 ? (size_t)got : 0;
}

static const ElfW(Phdr) * segment_of_type(const struct elf_file *file, unsigned type)
{
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}

static size_t offset_of_address(const struct elf_file *file, size_t address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const ElfW(Phdr) *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    return 0;
}

static bool has_other_loader(const struct elf_file *file)
{
    const ElfW(Phdr) *segment = segment_of_type(file, PT_INTERP);
    char loader[NAME_MAX + 1] = "";
    if (!segment)
        return false;
    read_at(file->fd, loader, sizeof loader - 1, segment->p_offset);
    return !strstr(loader, LD_SO);
}

/* A shared ASan runtime ends its program unless it is the first library of all. */
static bool needs_asan_first(const struct elf_file *file)
{
    const ElfW(Phdr) *segment = segment_of_type(file, PT_DYNAMIC);
    ElfW(Dyn) entries[MOST_DYNAMIC_ENTRIES];
    if (!segment)
        return false;
    size_t count = read_at(file->fd, entries, sizeof entries, segment->p_offset) / sizeof *entries;
    const ElfW(Dyn) *first = NULL, *strings = NULL;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
        if (entries[i].d_tag == DT_NEEDED && !first)
            first = &entries[i];
        if (entries[i].d_tag == DT_STRTAB)
            strings = &entries[i];
    }
    if (!first || !strings)
        return false;
    char name[NAME_MAX + 1] = "";
    read_at(file->fd, name, sizeof name - 1,
            offset_of_address(file, strings->d_un.d_ptr) + first->d_un.d_val);
    return strstr(name, "libasan.so") || strstr(name, "libclang_rt.asan");
}

static enum executable_kind kind_of_file(int fd)
{
    ElfW(Ehdr) header;
    if (read_at(fd, &header, sizeof header, 0) < sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_OTHER;
    if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header.e_machine != own_header.e_machine)
        return EXECUTABLE_FOREIGN;
    struct elf_file file = {.fd = fd};
    size_t wanted = header.e_phnum < MOST_SEGMENTS ? header.e_phnum : MOST_SEGMENTS;
    file.segment_count =
        read_at(fd, file.segments, wanted * sizeof *file.segments, header.e_phoff) /
        sizeof *file.segments;
    return has_other_loader(&file) || needs_asan_first(&file) ? EXECUTABLE_FOREIGN
                                                              : EXECUTABLE_NATIVE;
}

static bool can_execute(const char *path)
{
    struct stat status;
    return !syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) && S_ISREG(status.st_mode) &&
           !syscall(SYS_faccessat, AT_FDCWD, path, X_OK);
}

enum executable_kind executable_kind(const char *path)
{
    if (!can_execute(path)) /* opening a FIFO or a device has effects */
        return EXECUTABLE_OTHER;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return EXECUTABLE_OTHER;
    enum executable_kind kind = kind_of_file(fd);
    syscall(SYS_close, fd);
    return kind;
}

const char *executable_search(const char *name, char *found)
{
    if (strchr(name, '/'))
        return name;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        size_t size = strcspn(at, ":");
        if (size + strlen(name) + sizeof "./" <= PATH_MAX) {
            char *end = size ? mempcpy(found, at, size) : stpcpy(found, ".");
            stpcpy(stpcpy(end, "/"), name);
            if (can_execute(found))
                return found;
        }
        at += size;
        if (!*at)
            return NULL;
    }
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* All sorts of programs end in "-cc", so that name needs a target before it. */
static bool is_compiler_name(const char *name)
{
    return program_name_is_among(name, compiler_names) &&
           (!strstr(name, "-cc") || strstr(name, "-linux-"));
}

/* Whether the links in the last component of `path` end at a file with a compiler's name. */
static bool leads_to_compiler_name(const char *path)
{
    char current[PATH_MAX], target[PATH_MAX];
    if (strlen(path) >= sizeof current)
        return false;
    stpcpy(current, path);
    for (int links = 0; links < MOST_LINKS; links++) {
        long size = syscall(SYS_readlinkat, AT_FDCWD, current, target, sizeof target);
        if (size <= 0)
            break;
        size_t kept = *target == '/' ? 0 : (size_t)(file_name(current) - current);
        if (kept + size >= sizeof current)
            return false;
        *(char *)mempcpy(current + kept, target, size) = '\0';
    }
    return is_compiler_name(file_name(current)) && !strstr(current, LINKS_FOLDER "/");
}

bool executable_is_compiler(const char *path, char *const *argv)
{
    const char *name = file_name(path);
    /* A compiler takes its language from argv[0], which the launcher does not imitate. */
    if (!argv || !argv[0] || strcmp(file_name(argv[0]), name) != 0)
        return false;
    return program_name_is_among(name, compiler_names) && leads_to_compiler_name(path) &&
           executable_kind(path) == EXECUTABLE_NATIVE;
}

bool executable_is_readable(const char *path)
{
    return !syscall(SYS_faccessat, AT_FDCWD, path, R_OK);
}
