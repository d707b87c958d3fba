/* The method "stop". */
#include "daemon/admin/call.h"
#include "daemon/admin/hooks.h"

#include <fcntl.h>
#include <unistd.h>

void call_stop(struct admin_call *call, const Admin__Empty *body)
{
    if (!call->peer.administrator) {
        call_refuse(call, ERR_DENIED, "only the daemon's administrator may stop it");
        return;
    }
    /* The client gets the pipe's read end. The write end stays open until the daemon exits, so the
     * client sees the exit as the end of the file. */
    struct descriptors ends = {0};
    if (pipe2(ends.fds, O_CLOEXEC) == 0)
        ends.count = 1;
    call_reply(call, &body->base, &ends);
    descriptors_close(&ends);
    admin_hooks.stop_daemon("asked to");
}
