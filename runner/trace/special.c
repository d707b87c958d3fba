#include "runner/trace/special.h"

#include "base/text.h"
#include "toolchain/program_role.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Language runtimes read these to size their heaps and thread pools, or to find themselves. */
static const char *const harmless[] = {"/dev/null",
                                       "/dev/zero",
                                       "/dev/random",
                                       "/dev/urandom",
                                       "/proc/filesystems",
                                       "/proc/meminfo",
                                       "/proc/mounts",
                                       "/proc/stat",
                                       "/proc/self/cgroup",
                                       "/proc/self/cmdline",
                                       "/proc/self/exe",
                                       "/proc/self/maps",
                                       "/proc/self/mountinfo",
                                       "/proc/self/mounts",
                                       "/proc/self/stat",
                                       "/proc/self/statm",
                                       "/proc/self/status",
                                       "/proc/sys/crypto/fips_enabled",
                                       "/proc/sys/kernel/ngroups_max",
                                       "/proc/sys/vm/overcommit_memory",
                                       "/sys/devices/system/cpu",
                                       "/sys/devices/system/cpu/online",
                                       "/sys/devices/system/cpu/possible",
                                       "/sys/fs/cgroup/*",
                                       "/sys/kernel/mm/transparent_hugepage/*",
                                       NULL};

static const char *const own_descriptors[] = {"/proc/self/fd*", "/dev/fd*", "/dev/std*", NULL};
static const char *const own_input[] = {"/dev/stdin", "/dev/fd/0", "/proc/self/fd/0", NULL};
static const char *const own_output[] = {"/dev/stdout", "/dev/stderr",     "/dev/fd/1",
                                         "/dev/fd/2",   "/proc/self/fd/1", "/proc/self/fd/2",
                                         NULL};
static const char *const about_cpu[] = {"/proc/cpuinfo", "/sys/devices/system/cpu/*", NULL};
static const char *const about_gpu[] = {"/dev/nvidia*", "/dev/kfd", "/dev/dri", "/dev/dri/*",
                                        "/dev/char/*",  "/proc/*",  "/sys/*",   NULL};

bool special_may_list_interfaces(const struct trace *trace)
{
    const struct traced_path *last = NULL;
    EACH_TRACED_PATH (trace, traced)
        if (traced->uses & USE_EXEC && traced->target.executable && !strstr(traced->path, ".so"))
            last = traced;
    return last && program_identify(last->path).lists_interfaces;
}

static bool is_allowed(const struct trace *trace, const char *path, unsigned uses)
{
    if (matches_any(path, harmless))
        return true;
    if (uses & USE_FILESYSTEM) /* libselinux, which cp and mkdir link, looks for its filesystem */
        return !strcmp(path, "/sys/fs/selinux") || !strcmp(path, "/sys/fs/cgroup");
    if (!(uses & (USES_CONTENT | USES_CHANGING))) {
        /* realpath() walks through these to reach the paths in harmless[]. */
        const char *below = path_below(path, "/proc");
        if (!strchr(path + 1, '/') || matches_any(path, own_descriptors) ||
            path_below(path, "/dev/pts") ||
            (below && (!strchr(below, '/') || ends_with(path, "/exe"))))
            return true;
    }
    if (!strcmp(path, "/proc/net/if_inet6"))
        return special_may_list_interfaces(trace);
    if (!strcmp(path, "/dev/tty")) /* every bash opens /dev/tty once, to test for a terminal */
        return true;
    if (matches_any(path, own_input))
        return trace->stdin_known;
    return matches_any(path, own_output) || (trace->native_cpu && matches_any(path, about_cpu)) ||
           (trace->native_gpu && matches_any(path, about_gpu));
}

bool special_observe(struct trace *trace, const char *path, unsigned uses)
{
    /* The driver, asked for the GPU's model, sets up its own cache in ~/.nv. */
    if (trace->native_gpu && (ends_with(path, "/.nv") || strstr(path, "/.nv/")))
        return true;
    if (!path_below(path, "/proc") && !path_below(path, "/sys") &&
        (!path_below(path, "/dev") || path_below(path, "/dev/shm")))
        return false;
    /* gcc seeks a precompiled form of its source, and so /dev/null.gch. That is a path like any. */
    if (path_below(path, "/dev") && (ends_with(path, ".gch") || ends_with(path, ".pch")))
        return false;
    if (!strcmp(path, "/proc/self/environ"))
        trace->read_environment = true;
    else if (!is_allowed(trace, path, uses))
        trace_mark_uncached(trace, REASON_SPECIAL_FILE, "the build used %s", path);
    return true;
}

void special_observe_content(struct trace *trace, const struct traced_path *traced)
{
    /* The kernel's files claim to be empty, or to hold one page. */
    if (traced->target.size && traced->target.size != (uint64_t)getpagesize())
        return;
    struct statfs status;
    if (statfs(traced->path, &status))
        return;
    if (status.f_type != PROC_SUPER_MAGIC && status.f_type != SYSFS_MAGIC)
        return;
    if (strcmp(traced->path, "/etc/mtab")) /* a link to /proc/mounts, which is harmless */
        trace_mark_uncached(trace, REASON_SPECIAL_FILE, "the build used %s, a file of the kernel",
                            traced->path);
}
