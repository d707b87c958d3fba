#include "toolchain/binary_format.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define THIN_ARCHIVE_MAGIC "!<thin>\n"
#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"

/* A file or a part of one. */
struct range {
    const char *bytes;
    size_t size;
};

static bool has_magic(struct range file, const char *magic)
{
    return file.size >= strlen(magic) && !memcmp(file.bytes, magic, strlen(magic));
}

/* Empty unless the part lies wholly in the file. */
static struct range part_of(struct range file, uint64_t offset, uint64_t size)
{
    if (offset > file.size || size > file.size - offset)
        return (struct range){.bytes = file.bytes};
    return (struct range){.bytes = file.bytes + offset, .size = size};
}

/* Copies, since an archive does not align its members. */
static bool read_at(struct range file, uint64_t offset, void *out, size_t size)
{
    struct range part = part_of(file, offset, size);
    memcpy(out, part.bytes, part.size);
    return part.size;
}

static struct range string_at(struct range table, uint64_t offset)
{
    struct range rest = part_of(table, offset, table.size - offset);
    rest.size = strnlen(rest.bytes, rest.size);
    return rest;
}

static Elf64_Shdr section_at(struct range file, const Elf64_Ehdr *header, uint64_t index)
{
    Elf64_Shdr section = {0};
    read_at(file, header->e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static struct range content_of(struct range file, Elf64_Shdr section)
{
    return part_of(file, section.sh_offset, section.sh_size);
}

static void visit_dynamic(struct range entries, struct range strings, binary_path_visitor *visit,
                          void *data)
{
    Elf64_Dyn entry;
    for (size_t at = 0; read_at(entries, at, &entry, sizeof entry); at += sizeof entry) {
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH &&
            entry.d_tag != DT_SONAME)
            continue;
        struct range text = string_at(strings, entry.d_un.d_val);
        visit(data, text.bytes, text.size);
    }
}

static enum binary_format inspect_elf(struct range file, binary_path_visitor *visit, void *data)
{
    Elf64_Ehdr header;
    if (!has_magic(file, ELFMAG) || !read_at(file, 0, &header, sizeof header))
        return BINARY_UNKNOWN;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        !header.e_shoff)
        return BINARY_UNKNOWN;
    /* Section 0 holds the numbers that are too large for the header. */
    Elf64_Shdr first = section_at(file, &header, 0);
    uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    uint64_t names_index = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (count > file.size / sizeof first)
        return BINARY_UNKNOWN;
    struct range names = content_of(file, section_at(file, &header, names_index));
    enum binary_format format = BINARY_PLAIN;
    for (uint64_t i = 1; i < count; i++) {
        Elf64_Shdr section = section_at(file, &header, i);
        struct range name = string_at(names, section.sh_name), content = content_of(file, section);
        if (has_magic(name, ".gnu.lto_") || has_magic(name, ".gnu.offload_lto_") ||
            has_magic(name, ".deplibs"))
            return BINARY_HIDING;
        if (section.sh_flags & SHF_COMPRESSED || has_magic(name, ".zdebug"))
            format = BINARY_PACKED;
        if (visit && has_magic(name, ".interp"))
            visit(data, content.bytes, strnlen(content.bytes, content.size));
        if (visit && section.sh_type == SHT_DYNAMIC)
            visit_dynamic(content, content_of(file, section_at(file, &header, section.sh_link)),
                          visit, data);
    }
    return format;
}

static enum binary_format inspect_archive(struct range file)
{
    struct ar_hdr header;
    for (size_t at = SARMAG; read_at(file, at, &header, sizeof header);) {
        header.ar_fmag[0] = '\0'; /* ends `ar_size` */
        struct range member = part_of(file, at + sizeof header, strtoull(header.ar_size, NULL, 10));
        /* "/" is the index and "//" has the long names, to which "/12" refers. */
        bool is_table =
            header.ar_name[0] == '/' && (header.ar_name[1] < '0' || header.ar_name[1] > '9');
        enum binary_format format = is_table ? BINARY_PLAIN : inspect_elf(member, NULL, NULL);
        if (format == BINARY_UNKNOWN || format == BINARY_HIDING)
            return format;
        at += sizeof header + member.size + member.size % 2;
    }
    return BINARY_PLAIN;
}

bool binary_starts(const char *start, size_t size)
{
    struct range file = {.bytes = start, .size = size};
    return memchr(start, 0, size) || has_magic(file, ARMAG) || has_magic(file, THIN_ARCHIVE_MAGIC);
}

bool binary_is_gcc_header(const char *start, size_t size)
{
    return has_magic((struct range){.bytes = start, .size = size}, "gpch");
}

bool binary_is_clang_header(const char *start, size_t size)
{
    return has_magic((struct range){.bytes = start, .size = size}, "CPCH");
}

enum binary_format binary_inspect(const char *bytes, size_t size, binary_path_visitor *visit,
                                  void *data)
{
    struct range file = {.bytes = bytes, .size = size};
    if (has_magic(file, THIN_ARCHIVE_MAGIC) || binary_is_gcc_header(bytes, size) ||
        binary_is_clang_header(bytes, size))
        return BINARY_HIDING;
    if (has_magic(file, FAT_BINARY_MAGIC))
        return BINARY_PLAIN;
    return has_magic(file, ARMAG) ? inspect_archive(file) : inspect_elf(file, visit, data);
}
