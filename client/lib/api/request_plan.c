#include "client/lib/api/request_plan.h"

#include "client/lib/api/module.h"
#include "client/lib/api/nvrtc.h"
#include "client/lib/plan/planner.h"

static void plan_group(struct plan *plan, const kc_request *request)
{
    const char *label = request_field(request, KC_LABEL);
    plan->request.name = arena_strdup(&plan->arena, request->name);
    plan->label = arena_strndup(&plan->arena, label ? label : request->name, MAX_NAME_BYTES);
    plan_add_fact(plan, FACT_KEY, hex(&request->key, DIGEST_SIZE).text);
}

struct plan *request_plan(const kc_request *request, struct error *error)
{
    if (!request || request->arena.failed) {
        *error = out_of_memory;
        return NULL;
    }
    if (request->error.code) {
        *error = request->error;
        return NULL;
    }
    struct plan *plan = plan_new(request->kind, error);
    if (!plan)
        return NULL;
    bool *options[OPTIONS] = {
        [KC_RECACHE] = &plan->recache,       [KC_DISABLE] = &plan->disable,
        [KC_NO_WAIT] = &plan->no_wait,       [KC_REQUIRE_HIT] = &plan->require_hit,
        [KC_BLOCKING] = &plan->blocking,     [KC_PROBE] = &plan->probe,
        [KC_UNREPORTED] = &plan->unreported, [KC_NO_QUEUE] = &plan->no_queue};
    for (size_t i = 0; i < OPTIONS; i++)
        if (options[i] && request->options[i])
            *options[i] = request->options[i] > 0;
    if (request->options[KC_PRIVATE] > 0)
        plan_add_fact(plan, FACT_PRIVATE, "");
    plan->description = description_copy(&plan->arena, &request->description);
    bool ok = true;
    if (request->kind == WIRE__KIND__KIND_GROUP)
        plan_group(plan, request);
    else if (request->nvrtc)
        ok = nvrtc_plan(plan, request, error);
    else
        ok = module_plan(plan, request, error);
    if (ok)
        ok = planner_finish(plan, error);
    if (ok)
        return plan;
    plan_free(plan);
    return NULL;
}
