#include "proto/variables.h"

#include "base/text.h"
#include "proto/slots.h"

/* `pattern` is a name, or the start of one and a '*'. */
static bool has_name(const char *variable, const char *pattern)
{
    size_t size = strcspn(pattern, "*");
    return !strncmp(variable, pattern, size) &&
           (pattern[size] || !variable[size] || variable[size] == '=');
}

static bool has_any_name(const char *variable, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (**patterns == *variable && has_name(variable, *patterns))
            return true;
    return false;
}

/* Whether a part of the name between underscores is one of `words`. */
static bool has_any_word(const char *variable, const char *const *words)
{
    for (const char *at = variable;; at++) {
        size_t size = strcspn(at, "_=");
        for (const char *const *word = words; *word; word++)
            if (**word == *at && strlen(*word) == size && !memcmp(at, *word, size))
                return true;
        at += size;
        if (*at != '_')
            return false;
    }
}

bool variable_is_identity(const char *variable)
{
    static const char *const words[] = {"RANK",    "RANKS",    "RANKID",   "JOB",    "JOBID",
                                        "TASK",    "PID",      "POD",      "WORKER", "UUID",
                                        "SESSION", "HOSTNAME", "NODENAME", NULL};
    static const char *const names[] = {
        /* PyTorch and other frameworks */
        "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_WORLD_SIZE", "ROLE_WORLD_SIZE", "ROLE_NAME",
        "LOCAL_SIZE", "CROSS_SIZE", "MASTER_*", "TORCHELASTIC_*", "PET_*", "NCCL_*", "RAY_*",
        "HOROVOD_*", "WANDB_*", "TF_CONFIG", "RUN_ID", "PYTEST_*",
        /* MPI's launchers */
        "OMPI_COMM_WORLD_*", "OMPI_MCA_*", "OMPI_FILE_LOCATION", "OMPI_ARGV", "OMPI_COMMAND",
        "OMPI_UNIVERSE_SIZE", "OMPI_APP_CTX_NUM_PROCS", "OMPI_NUM_APP_CTX", "PRTE_*", "PMI_*",
        "PMIX_*", "HYDI_*", "HYDRA_*", "MPI_LOCAL*", "MV2_COMM_WORLD_*", "PALS_*", "ALPS_*",
        /* schedulers */
        "SLURM_*", "SLURMD_*", "SRUN_*", "PBS_*", "LSB_*", "LS_JOBPID", "SGE_*", "FLUX_*",
        "COBALT_*", "KUBERNETES_*", "INVOCATION_ID", "JOURNAL_STREAM", "HOST",
        /* a rank's devices */
        "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
        /* login sessions */
        "SSH_*", "TMUX*", "STY", "WINDOW", "WINDOWID", "DISPLAY", "GPG_TTY", "VSCODE_*",
        "KRB5CCNAME", NULL};
    return has_any_name(variable, names) || has_any_word(variable, words);
}

bool variable_is_incidental(const char *variable)
{
    static const char *const names[] = {"PATH",  "HOME",        "OLDPWD",    "SHLVL",
                                        "_",     "TERM",        "COLORTERM", "COLUMNS",
                                        "LINES", "KERNCACHE_*", NULL};
    return has_any_name(variable, names) || variable_is_identity(variable);
}

/* A PWD that spells the working folder as getcwd() does tells a program nothing. */
static bool is_usual_pwd(const Wire__Context *context, const char *variable)
{
    return starts_with(variable, "PWD=") && !strcmp(variable + 4, context->slots[SLOT_CWD]);
}

bool variable_counts(const Wire__Context *context, const char *variable)
{
    return !variable_is_incidental(variable) && !is_usual_pwd(context, variable);
}

struct hex variables_digest(const Wire__Context *context, const char *path)
{
    struct digest sum = {0};
    bool any = false;
    for (size_t i = 0; i < context->n_environment; i++) {
        const char *variable = context->environment[i];
        bool covered = *path == '$'
                           ? has_name(variable, path + 1) && !is_usual_pwd(context, variable)
                           : variable_counts(context, variable);
        if (!covered)
            continue;
        struct digest digest = digest_of(variable, strlen(variable));
        sodium_add(sum.bytes, digest.bytes, DIGEST_SIZE);
        any = true;
    }
    return any ? hex(&sum, DIGEST_SIZE) : (struct hex){.text = VARIABLE_UNSET};
}
