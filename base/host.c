#include "base/host.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Appends the lines that start with one of `names`, up to the first empty line. */
static void add_lines(struct buf *out, const char *path, const char *const *names)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    while (file && getline(&line, &room, file) > 1)
        if (matches_any(line, names))
            buf_puts(out, line);
    free(line);
    if (file)
        fclose(file);
}

static char *name_with_fingerprint(struct arena *arena, struct buf *lines, const char *title)
{
    const char *name = strstr(buf_text(lines), title);
    name = name ? name + strlen(title) : "";
    name += strspn(name, " \t:");
    struct fingerprint all = fingerprint_of(lines->data, lines->size);
    char *text =
        arena_printf(arena, "%.*s (%s)", (int)strcspn(name, "\n"), name, hex(&all, 8).text);
    arena->failed |= lines->failed;
    buf_free(lines);
    return text;
}

char *host_cpu(struct arena *arena)
{
    static const char *const names[] = {"vendor_id*", "cpu family*", "model*", "cache size*",
                                        "flags*",     "Features*",   "CPU *",  NULL};
    struct buf lines = {0};
    add_lines(&lines, "/proc/cpuinfo", names);
    return name_with_fingerprint(arena, &lines, "model name");
}

char *host_gpus(struct arena *arena)
{
    static const char *const names[] = {"Model:*", NULL};
    struct buf lines = {0};
    glob_t files;
    if (glob("/proc/driver/nvidia/gpus/*/information", 0, NULL, &files) == 0) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            add_lines(&lines, files.gl_pathv[i], names);
        globfree(&files);
    }
    if (!lines.size)
        return arena_strdup(arena, "");
    /* Which GPUs are visible matters only where they differ, or where none is. */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    size_t first = strcspn(lines.data, "\n") + 1;
    bool all_same =
        first >= lines.size || !memcmp(lines.data, lines.data + first, lines.size - first);
    if (all_same && first < lines.size)
        lines.size = first;
    if (visible && (!all_same || !*visible || *visible == '-'))
        buf_printf(&lines, "visible: %s", visible);
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (visible && order && !all_same)
        buf_printf(&lines, " in the order %s", order);
    return name_with_fingerprint(arena, &lines, "Model");
}

char *host_system(struct arena *arena)
{
    struct utsname names = {0};
    uname(&names);
    return arena_printf(arena, "%s %s %s", names.nodename, names.release, names.version);
}

char *host_user(struct arena *arena)
{
    int count = getgroups(0, NULL);
    gid_t *groups = arena_alloc(arena, (count + 1) * sizeof *groups);
    count = groups ? getgroups(count, groups) : 0;
    struct fingerprint all = fingerprint_of(groups, count > 0 ? count * sizeof *groups : 0);
    return arena_printf(arena, "%u:%u (%s)", geteuid(), getegid(), hex(&all, 4).text);
}

char *host_view(struct arena *arena)
{
    struct stat mounts, root;
    if (stat("/proc/self/ns/mnt", &mounts) || stat("/", &root))
        return arena_strdup(arena, "");
    return arena_printf(arena, "%jx:%jx:%jx", (uintmax_t)mounts.st_ino, (uintmax_t)root.st_dev,
                        (uintmax_t)root.st_ino);
}

bool is_network_folder(const char *path)
{
    static const uint32_t types[] = {
        0x6969,     /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* Ceph */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB 2 */
        0xaad7aaea, /* PanFS */
        0x18031977, /* WekaFS */
        0x5346414f, /* AFS */
        0x65735546, /* FUSE, which may be any of these */
    };
    struct statfs status;
    if (statfs(path, &status))
        return false;
    for (size_t i = 0; i < COUNT(types); i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}

bool host_is_container(void)
{
    const ino_t first_pid_namespace = 0xEFFFFFFC; /* PROC_PID_INIT_INO in the kernel */
    struct stat pid_namespace;
    if (!stat("/proc/self/ns/pid", &pid_namespace) && pid_namespace.st_ino != first_pid_namespace)
        return true;
    return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK);
}

/* A volume may have the device of the root folder, but never its mount. */
static void add_mount_id(struct buf *out, const char *path)
{
    char details[PATH_MAX];
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0 && path_format(details, "/proc/self/fdinfo/%d", fd))
        add_lines(out, details, (const char *[]){"mnt_id*", NULL});
    close_fd(&fd);
}

bool is_container_folder(const char *path)
{
    struct statfs status;
    if (!statfs(path, &status) && status.f_type == TMPFS_MAGIC)
        return true;
    struct buf own = {0}, root = {0};
    add_mount_id(&own, path);
    add_mount_id(&root, "/");
    bool same = own.size && !strcmp(buf_text(&own), buf_text(&root));
    buf_free(&own);
    buf_free(&root);
    return same;
}

mode_t own_umask(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}
