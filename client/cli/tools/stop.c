/* kerncache stop */
#include "admin.pb-c.h"
#include "base/clock.h"
#include "client/cli/cli.h"
#include "client/lib/api/call.h"

#include <poll.h>

enum {
    EXIT_MS = 30 * 1000
};

int command_stop(int argc, char **argv)
{
    if (argc > 1)
        return cli_usage("'%s' was not expected", argv[1]);
    struct arena arena = {0};
    struct error error;
    struct descriptors exited = {0};
    kc_client *client = kc_client_new(NULL);
    Admin__Empty empty = ADMIN__EMPTY__INIT;
    struct daemon_call call = {"stop", &empty.base, &admin__empty__descriptor, .receive = &exited,
                               .no_start = true};
    bool ok = call_daemon(client, &call, &arena, &error);
    if (ok && exited.count) {
        struct deadline deadline = {.at = now_ms() + EXIT_MS, .cancel = -1};
        if (!deadline_wait(deadline, exited.fds[0], POLLIN, &error))
            ok = fail_within(&error, "wait for the daemon to exit");
    }
    descriptors_close(&exited);
    kc_client_free(client);
    arena_free(&arena);
    return ok ? EXIT_OK : cli_fail(&error);
}
