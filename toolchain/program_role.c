#include "toolchain/program_role.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "toolchain/family.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 32 * 1024,
    LONGEST_MARK = 64,
    MOST_SECTIONS = 128,
    REMEMBERED_PROGRAMS = 256,
    HEAD_BYTES = 2048
};

static bool read_exactly(int fd, void *out, size_t size, uint64_t offset)
{
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

/* Finds .rodata, which is a fifth of a compiler's file. */
static bool find_constants(int fd, const Elf64_Ehdr *file, Elf64_Shdr *constants)
{
    Elf64_Shdr sections[MOST_SECTIONS];
    char names[HEAD_BYTES] = "";
    if (file->e_shnum > MOST_SECTIONS || file->e_shstrndx >= file->e_shnum)
        return false;
    if (!read_exactly(fd, sections, file->e_shnum * sizeof *sections, file->e_shoff))
        return false;
    if (pread(fd, names, sizeof names - 1, (off_t)sections[file->e_shstrndx].sh_offset) < 0)
        return false;
    for (size_t i = 0; i < file->e_shnum; i++) {
        if (sections[i].sh_name < sizeof names && !strcmp(names + sections[i].sh_name, ".rodata")) {
            *constants = sections[i];
            return true;
        }
    }
    return false;
}

static bool has_marks(int fd, const Elf64_Shdr *constants,
                      const struct program_signature *signature)
{
    char chunk[CHUNK_BYTES + LONGEST_MARK];
    bool found[2] = {false, false};
    for (uint64_t at = 0; at < constants->sh_size; at += CHUNK_BYTES) {
        ssize_t size = pread(fd, chunk, sizeof chunk, (off_t)(constants->sh_offset + at));
        if (size <= 0)
            break;
        for (size_t i = 0; i < COUNT(found); i++)
            if (!found[i])
                found[i] = memmem(chunk, size, signature->marks[i], strlen(signature->marks[i]));
        if (found[0] && found[1])
            return true;
    }
    return false;
}

/* Tries the signatures that suit the file's name, or else the others. The last family comes first,
 * since "as" in the common one also suits "ptxas". */
static const struct program_signature *find_signature(int fd, const Elf64_Shdr *constants,
                                                      const char *name, bool by_name)
{
    size_t count = 0;
    while (families[count])
        count++;
    for (size_t i = count; i-- > 0;) {
        for (const struct program_signature *at = families[i]->signatures; at->name; at++) {
            bool named = at->needs_name ? !strcmp(name, at->name) : strstr(name, at->name) != NULL;
            if (named == by_name && (named || !at->needs_name) && has_marks(fd, constants, at))
                return at;
        }
    }
    return NULL;
}

static struct program_identity identify_elf(int fd, const Elf64_Ehdr *file, const char *path)
{
    char real[PATH_MAX];
    const char *name = path_name(realpath(path, real) ? real : path);
    if (starts_with(name, "ld-") && strstr(name, ".so"))
        return (struct program_identity){.role = ROLE_LOADER};
    Elf64_Shdr constants;
    if (file->e_ident[EI_CLASS] != ELFCLASS64 || !find_constants(fd, file, &constants))
        return (struct program_identity){.role = ROLE_OTHER};
    const struct program_signature *found = find_signature(fd, &constants, name, true);
    if (!found)
        found = find_signature(fd, &constants, name, false);
    return found ? found->identity : (struct program_identity){.role = ROLE_OTHER};
}

/* `text` is a whole script. */
static bool is_plain_script(const char *text)
{
    static const char ending[] = " \"$@\"";
    static const char syntax[] = "\"$`'\\;&|<>(){}*?[~#\n";
    static const char own_tree[] = "\"${0%/bin/*}/"; /* which moves with the program's slot */
    if (!starts_with(text, "#!/bin/sh\n") && !starts_with(text, "#!/bin/bash\n"))
        return false;
    while (*text == '#' || *text == '\n') {
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    if (!starts_with(text, "exec "))
        return false;
    const char *special = text + strcspn(text, syntax);
    while (starts_with(special, own_tree) && special[-1] == ' ') {
        special += strlen(own_tree);
        special += strcspn(special, syntax);
        if (*special != '"')
            return false;
        special += 1 + strcspn(special + 1, syntax);
    }
    if (!starts_with(special - 1, ending))
        return false;
    const char *rest = special - 1 + strlen(ending);
    return !rest[strspn(rest, " \n")];
}

struct program_identity program_identify(const char *path)
{
    struct program_identity identity = {.role = ROLE_OTHER};
    union {
        Elf64_Ehdr elf;
        char text[HEAD_BYTES + 1];
    } head = {.text = ""};
    int fd = open_to_hash(path);
    ssize_t size = fd < 0 ? -1 : pread(fd, head.text, HEAD_BYTES, 0);
    if (starts_with(head.text, ELFMAG))
        identity = identify_elf(fd, &head.elf, path);
    else if (size < HEAD_BYTES && size == (ssize_t)strlen(head.text) && is_plain_script(head.text))
        identity.role = ROLE_PLAIN_SCRIPT;
    else if (starts_with(head.text, "#!"))
        identity.role = ROLE_SCRIPT;
    else if (size >= 0)
        identity.role = ROLE_DATA;
    close_fd(&fd);
    return identity;
}

bool program_is_wrapper(const char *path)
{
    /* The first 8 bytes of stamps. Atomic, so that neither threads nor fork() need a lock. */
    static _Atomic uint64_t known_real[REMEMBERED_PROGRAMS];
    struct file_info info = file_stat(AT_FDCWD, path, 0);
    uint64_t stamp;
    memcpy(&stamp, &info.stamp, sizeof stamp);
    _Atomic uint64_t *known = &known_real[stamp % REMEMBERED_PROGRAMS];
    if (info.type != FILE_TYPE_REGULAR || *known == stamp)
        return false;
    enum program_role role = program_identify(path).role;
    if (role == ROLE_OTHER || role == ROLE_SCRIPT)
        return true;
    *known = stamp;
    return false;
}

bool program_is_scripted_wrapper(const char *path)
{
    char start[2];
    int fd = open_to_hash(path);
    bool script = fd >= 0 && read_exactly(fd, start, sizeof start, 0) && !memcmp(start, "#!", 2);
    close_fd(&fd);
    return script && program_identify(path).role == ROLE_SCRIPT;
}

bool argument_names_plugin(const char *text)
{
    static const char *const options[] = {"-fplugin=", "-fpass-plugin=", "-load-pass-plugin",
                                          ",-plugin",  ",--plugin",      "-Wp,-load"};
    for (size_t i = 0; i < COUNT(options); i++)
        if (strstr(text, options[i]))
            return true;
    return matches_any(text, WORDS("-load", "-load=*", "-plugin", "-plugin=*", "--plugin*"));
}

bool preload_names_plugin(const char *libraries)
{
    for (const char *at = libraries + strspn(libraries, ": "); *at; at += strspn(at, ": ")) {
        size_t size = strcspn(at, ": ");
        const char *slash = memrchr(at, '/', size);
        if (!matches_any(slash ? slash + 1 : at,
                         WORDS("libtcmalloc*", "libjemalloc*", "libmimalloc*", "libtbbmalloc*")))
            return true;
        at += size;
    }
    return false;
}
