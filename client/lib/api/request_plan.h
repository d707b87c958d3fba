/* Turns a kc_request into a plan. On the caller's thread, since it reads the environment. */
#ifndef CLIENT_LIB_API_REQUEST_PLAN_H
#define CLIENT_LIB_API_REQUEST_PLAN_H

#include "client/lib/api/request.h"
#include "client/lib/plan/plan.h"

/* NULL on an error. A NULL request stands for "out of memory". */
struct plan *request_plan(const kc_request *request, struct error *error);

#endif
