/* The checks of the socket, the daemon and the folders. */
#include "base/paths.h"
#include "base/text.h"
#include "client/cli/tools/doctor.h"
#include "client/cli/tools/human.h"
#include "client/lib/transport/silence.h"
#include "proto/disk.h"

#include <errno.h>
#include <stdlib.h>

enum {
    ANSWER_MS = 10 * 1000,
    LITTLE_ROOM = 64 * MIB
};

static const char *socket_remedy(struct arena *arena, const struct daemon_address *address,
                                 const struct error *error)
{
    if (error->code == ERR_TIMEOUT || silence_caused(error))
        return "The daemon is stopped or stuck: read its log, and restart it";
    if (error->code == ERR_PROTOCOL)
        return "Restart the daemon from the same release as this program";
    if (error->code == ERR_LIMIT || error->code == ERR_BUSY)
        return "Try again later, or raise the daemon's limit";
    if (error->code == ERR_DENIED || error->system == EACCES)
        return "Ask the daemon's administrator for access, or name another in KERNCACHE_SOCKET";
    if (*address->cache_dir)
        return arena_printf(arena,
                            "Run 'kerncached' to see why it does not start, or set "
                            "KERNCACHE_DIR to a folder other than %s",
                            address->cache_dir);
    if (!strcmp(address->socket, SYSTEM_SOCKET))
        return "Run 'systemctl restart kerncache.socket'; 'journalctl -u kerncache' has the log";
    return arena_printf(arena, "Start 'kerncached --socket %s', or unset KERNCACHE_SOCKET",
                        address->socket);
}

const Admin__Health *doctor_check_daemon(struct doctor *doctor)
{
    struct tool *tool = doctor->tool;
    struct daemon_address address;
    if (!client_address(tool->client, &address, &tool->error)) {
        doctor_note(doctor, "socket", SEVERITY_PROBLEM,
                    "Set KERNCACHE_DIR to a folder that you can write", "%s", tool->error.message);
        return NULL;
    }
    tool->timeout_ms = ANSWER_MS;
    const Admin__Health *health = tool_call(tool, "health", NULL, &admin__health__descriptor);
    if (!health) {
        doctor_note(doctor, "socket", SEVERITY_PROBLEM,
                    socket_remedy(doctor->arena, &address, &tool->error), "%s",
                    tool->error.message);
        return NULL;
    }
    doctor_note(doctor, "socket", SEVERITY_OK, NULL, "%s, served by pid %u of uid %u%s",
                address.socket, health->pid, health->uid,
                *address.cache_dir ? ", started on demand" : "");
    if (strcmp(health->release, KERNCACHE_VERSION))
        doctor_note(doctor, "versions", SEVERITY_WARNING,
                    "Upgrade the older, and restart the daemon; until then they use what both know",
                    "this program is %s, and the daemon %s", KERNCACHE_VERSION, health->release);
    else
        doctor_note(doctor, "versions", SEVERITY_OK, NULL,
                    "this program and the daemon are both %s", KERNCACHE_VERSION);
    if (!*health->sandbox_problem)
        doctor_note(doctor, "sandbox", SEVERITY_OK, NULL, "one build can serve every user");
    else if (health->one_user)
        doctor_note(doctor, "sandbox", SEVERITY_OK, NULL, "not needed: the daemon serves one user");
    else
        doctor_note(doctor, "sandbox", SEVERITY_WARNING,
                    "To share builds between users, the daemon needs sandbox = yes, bubblewrap and "
                    "user namespaces",
                    "other users build for themselves: %s", health->sandbox_problem);
    return health;
}

/* `move` is the remedy for a folder that will not do. */
static void check_disk(struct doctor *doctor, const char *check, const Admin__Disk *disk,
                       uint64_t floor, const char *move)
{
    struct arena *arena = doctor->arena;
    const char *make_room = arena_printf(arena, "Make room on that disk. %s", move);
    if (*disk->problem)
        doctor_note(doctor, check, SEVERITY_PROBLEM, move, "%s cannot be written: %s", disk->folder,
                    disk->problem);
    else if (disk->no_inodes)
        doctor_note(doctor, check, SEVERITY_PROBLEM, make_room, "%s has no inode left",
                    disk->folder);
    else if (disk->free_bytes < LITTLE_ROOM)
        doctor_note(doctor, check, SEVERITY_PROBLEM, make_room, "%s has only %s free", disk->folder,
                    human_size(arena, disk->free_bytes));
    else if (disk->free_bytes < floor)
        doctor_note(doctor, check, SEVERITY_WARNING, "Make room on that disk, or lower min-free",
                    "%s has %s free, below min-free (%s), so idle entries are evicted",
                    disk->folder, human_size(arena, disk->free_bytes), human_size(arena, floor));
    else
        doctor_note(doctor, check, SEVERITY_OK, NULL, "%s has %s free", disk->folder,
                    disk->free_bytes == INT64_MAX ? "no limit on what is"
                                                  : human_size(arena, disk->free_bytes));
}

static void check_store(struct doctor *doctor, const Admin__Disk *disk, uint64_t min_free)
{
    const char *move = "Set cache-dir, or KERNCACHE_DIR for a daemon on demand, to another folder; "
                       "or KERNCACHE_NODE_DIR, if that one is read-only or on a network";
    check_disk(doctor, "store", disk, min_free, move);
    if (disk->noexec)
        doctor_note(doctor, "mount", SEVERITY_WARNING, move,
                    "the store is mounted noexec, so each module is copied before it is loaded");
    if (disk->network)
        doctor_note(doctor, "mount", SEVERITY_WARNING, move,
                    "the store is on a network filesystem, where hits are slower");
    if (!disk->noexec && !disk->network && !*disk->problem)
        doctor_note(doctor, "mount", SEVERITY_OK, NULL,
                    "the store is local, and modules load from it");
}

static void check_home_store(struct doctor *doctor, const Admin__OtherFolder *home)
{
    if (*home->problem)
        doctor_note(
            doctor, "home", SEVERITY_WARNING,
            arena_printf(doctor->arena,
                         "%s must be yours alone, on a disk with room. Remove it to start afresh",
                         home->folder),
            "entries stay on this node: %s", home->problem);
    else if (home->writable)
        doctor_note(doctor, "home", SEVERITY_OK, NULL, "your nodes share their entries through %s",
                    home->folder);
    else
        doctor_note(doctor, "home", SEVERITY_OK, NULL,
                    "entries are taken from %s, which cannot be written", home->folder);
}

/* A user may have the folders of hundreds of hosts, so those that are in use get one line. */
static void check_lower_stores(struct doctor *doctor, const Admin__Health *health)
{
    const char *first = NULL;
    size_t used = 0;
    for (size_t i = 0; i < health->n_lower_stores; i++) {
        const Admin__OtherFolder *lower = health->lower_stores[i];
        if (*lower->problem)
            doctor_note(doctor, "read-only", SEVERITY_WARNING,
                        "Its index must be readable, yours or root's, and closed to other writers",
                        "the entries in %s are not used: %s", lower->folder, lower->problem);
        else if (!used++)
            first = lower->folder;
    }
    if (used == 1)
        doctor_note(doctor, "read-only", SEVERITY_OK, NULL, "entries are also taken from %s",
                    first);
    else if (used)
        doctor_note(doctor, "read-only", SEVERITY_OK, NULL,
                    "entries are also taken from %s and %zu more", first, used - 1);
}

void doctor_check_folders(struct doctor *doctor, const Admin__Health *health)
{
    struct daemon_address address;
    struct error ignored; /* doctor_check_daemon() has reported it */
    Admin__Disk disk;
    if (health && health->disk) {
        check_store(doctor, health->disk, health->min_free);
    } else if (client_address(doctor->tool->client, &address, &ignored) && *address.cache_dir) {
        disk = disk_inspect(doctor->arena,
                            *address.node_folder ? address.node_folder : address.cache_dir);
        check_store(doctor, &disk, 0);
    }
    if (health && health->home_store)
        check_home_store(doctor, health->home_store);
    if (health)
        check_lower_stores(doctor, health);
    const char *chosen = getenv("TMPDIR"), *used = system_temporary_folder();
    if (chosen && *chosen && strcmp(chosen, used))
        doctor_note(doctor, "environment", SEVERITY_WARNING,
                    "Set TMPDIR to a folder that you can write",
                    "TMPDIR is %s, which cannot be used, so builds go to %s", chosen, used);
    disk = disk_inspect(doctor->arena, used);
    check_disk(doctor, "temporary", &disk, 0, "Set TMPDIR to another folder");
}
