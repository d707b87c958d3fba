/* The commands that build a shared object from a request's sources. One thread per plan. */
#ifndef CLIENT_LIB_API_MODULE_H
#define CLIENT_LIB_API_MODULE_H

#include "client/lib/api/request.h"
#include "client/lib/plan/plan.h"

bool module_plan(struct plan *plan, const kc_request *request, struct error *error);

#endif
