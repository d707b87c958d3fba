#include "runner/trace/processes.h"

#include "runner/process/process_tree.h"

struct traced_process {
    pid_t pid;
    bool exited;
    UT_hash_handle hh;
};

static struct traced_process *find(const struct trace *trace, pid_t pid)
{
    struct traced_process *process;
    HASH_FIND_INT(trace->processes, &pid, process);
    return process;
}

static void note(struct trace *trace, pid_t thread, bool exited)
{
    struct traced_process *process = find(trace, thread);
    pid_t pid = process ? thread : process_tree_process_of(thread);
    if (!process)
        process = find(trace, pid);
    if (!process) {
        process = arena_alloc(trace->arena, sizeof *process);
        if (!process)
            return;
        process->pid = pid;
        HASH_ADD_INT(trace->processes, pid, process);
        trace->arena->failed |= !process->hh.tbl;
    }
    process->exited = exited;
}

void processes_note_exec(struct trace *trace, pid_t thread)
{
    note(trace, thread, false);
}

void processes_note_exit(struct trace *trace, pid_t thread)
{
    note(trace, thread, true);
}

bool processes_include(const struct trace *trace, pid_t caller, pid_t target)
{
    if (target == caller || process_tree_contains(target) || process_tree_is_apart(caller))
        return true;
    return find(trace, target) && !process_tree_is_running(target);
}

static bool any_without_exit(const struct trace *trace, bool running)
{
    for (const struct traced_process *at = trace->processes; at; at = at->hh.next)
        if (!at->exited && process_tree_is_running(at->pid) == running)
            return true;
    return false;
}

bool processes_any_running(const struct trace *trace)
{
    return any_without_exit(trace, true);
}

bool processes_any_signalled(const struct trace *trace)
{
    return any_without_exit(trace, false);
}
