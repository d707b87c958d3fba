/* The method "stores", in a daemon that is built without remote stores. */
#include "daemon/admin/call.h"

void call_stores(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    Admin__Stores none = ADMIN__STORES__INIT;
    call_reply(call, &none.base, NULL);
}
