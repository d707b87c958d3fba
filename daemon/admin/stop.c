/* The method "stop". */
#include "daemon/admin/call.h"
#include "daemon/admin/hooks.h"

#include <fcntl.h>
#include <unistd.h>

void call_stop(struct admin_call *call, const Admin__Empty *body)
{
    if (!call->peer.administrator) {
        call_fail(call, &(struct error){ERR_DENIED,
                                        .message = "only the daemon's administrator may stop it"});
        return;
    }
    /* The pipe's other end stays open until we exit, which the client so learns. */
    struct descriptors ends = {0};
    ends.count = pipe2(ends.fds, O_CLOEXEC) == 0;
    call_reply(call, &body->base, &ends);
    descriptors_close(&ends);
    admin_hooks.stop_daemon("asked to");
}
