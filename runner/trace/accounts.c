#include "runner/trace/accounts.h"

#include "base/text.h"
#include "runner/trace/tracee.h"

/* The sockets and memory caches of SSSD, nslcd, winbind and systemd. */
static const char *const services[] = {"/var/lib/sss/mc/*",    "/var/lib/sss/pipes/nss",
                                       "/run/nslcd/socket",    "/var/run/nslcd/socket",
                                       "/run/samba/winbindd*", "/var/run/samba/winbindd*",
                                       "/run/systemd/userdb*", NULL};

bool accounts_is_shell(pid_t pid)
{
    return tracee_runs(pid, (const char *const[]){"bash", "dash", "ksh*", "sh", "zsh", NULL});
}

bool accounts_is_look_up(pid_t pid, const char *path)
{
    if (!starts_with(path, "/var/") && !starts_with(path, "/run/"))
        return false;
    return matches_any(path, services) && accounts_is_shell(pid);
}
