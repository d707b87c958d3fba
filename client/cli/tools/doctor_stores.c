/* The checks of the remote stores. The daemon makes them, since it has the credentials. */
#include "client/cli/tools/doctor.h"

#define CHECK "remote store"

struct remedies {
    const char *read, *write, *delete;
};

static struct remedies remedies_for(const Admin__StoreTrial *trial)
{
    switch (trial->kind) {
    case ADMIN__STORE_TRIAL__KIND__REDIS:
        return (struct remedies){
            .read =
                "Check the address, the login and the certificates; the user needs GET and SELECT",
            .write = "Allow SET, and set maxmemory-policy allkeys-lru; or set remote-read-only",
            .delete = "Allow DEL"};
    case ADMIN__STORE_TRIAL__KIND__S3:
        return (struct remedies){
            .read = "Check the region, the endpoint and the keys, which need s3:GetObject and "
                    "s3:ListBucket",
            .write = "Grant s3:PutObject, or set remote-read-only",
            .delete = "Grant s3:DeleteObject"};
    case ADMIN__STORE_TRIAL__KIND__FOLDER:
        return (struct remedies){
            .read = "Mount or make the folder, and let the daemon's user read it",
            .write =
                "Let the daemon's user write there (under systemd, with ReadWritePaths=), make "
                "room with 'kerncache trim', or set remote-read-only",
            .delete = "Let the daemon's user delete files there"};
    default:
        return (struct remedies){.read = "Check the address, the login and the certificates",
                                 .write = "Let the server take PUT, or set remote-read-only",
                                 .delete = "Let the server take DELETE"};
    }
}

static void note_trial(struct doctor *doctor, const Admin__StoreTrial *trial, bool writable)
{
    struct remedies remedies = remedies_for(trial);
    if (*trial->read_problem)
        doctor_note(doctor, CHECK, SEVERITY_PROBLEM, remedies.read, "%s cannot be read: %s",
                    trial->url, trial->read_problem);
    else if (*trial->write_problem)
        doctor_note(doctor, CHECK, SEVERITY_PROBLEM, remedies.write,
                    "%s can be read, but not written: %s", trial->url, trial->write_problem);
    else
        doctor_note(doctor, CHECK, SEVERITY_OK, NULL, "%s can be read%s; a look-up took %.1f ms",
                    trial->url, writable ? " and written" : "", (double)trial->read_us / 1000);
    if (*trial->delete_problem)
        doctor_note(doctor, CHECK, SEVERITY_WARNING, remedies.delete,
                    "%s deletes nothing, as 'kerncache withdraw' needs: %s", trial->url,
                    trial->delete_problem);
    if (*trial->lease_problem)
        doctor_note(doctor, CHECK, SEVERITY_PROBLEM,
                    "Allow EVAL, DEL, PEXPIRE, PUBLISH, SUBSCRIBE and the channel PREFIX:released",
                    "%s cannot coordinate builds: %s", trial->url, trial->lease_problem);
}

void doctor_check_stores(struct doctor *doctor, const Admin__Health *health)
{
    struct tool *tool = doctor->tool;
    if (!health)
        return;
    tool->timeout_ms = TOOL_LONG_WAIT_MS; /* each request has the daemon's remote-timeout */
    const Admin__Stores *stores = tool_call(tool, "stores", NULL, &admin__stores__descriptor);
    if (!stores) {
        if (tool->error.code != ERR_PROTOCOL) /* as from a daemon without this method */
            doctor_note(doctor, CHECK, SEVERITY_WARNING, "Read the daemon's log",
                        "none was tried: %s", tool->error.message);
        return;
    }
    if (stores->switched_off)
        doctor_note(doctor, CHECK, SEVERITY_PROBLEM,
                    "Mend what the daemon's log names, and send it SIGHUP",
                    "none is used, because the last reload failed");
    else if (stores->configured && !stores->n_trials)
        doctor_note(doctor, CHECK, SEVERITY_OK, NULL,
                    "%u in use, which only the daemon's administrator can try", stores->configured);
    for (size_t i = 0; i < stores->n_trials; i++)
        note_trial(doctor, stores->trials[i], stores->writable);
}
