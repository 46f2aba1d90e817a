#include "shim/process/identity.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "shim/os/clock.h"

static char program[PATH_MAX];

const char *identity_program(void)
{
    return program;
}

/* -1 if the variable holds no such number. */
static int number_in(const char *name)
{
    const char *value = secure_getenv(name);
    char *end;
    long number = value ? strtol(value, &end, 10) : -1;
    return number >= 0 && number <= INT_MAX && end != value && !*end ? (int)number : -1;
}

/* The innermost launcher first: torchrun under srun numbers the processes, srun only the hosts. */
static void read_rank(struct process *process)
{
    static const struct {
        const char *name;
        bool is_task;
    } sources[] = {{"RANK"},     {"OMPI_COMM_WORLD_RANK"}, {"PMIX_RANK"},
                   {"PMI_RANK"}, {"SLURM_PROCID", true},   {"JOB_COMPLETION_INDEX", true}};
    for (size_t i = 0; i < COUNT_OF(sources) && process->rank < 0; i++) {
        process->rank = number_in(sources[i].name);
        process->rank_is_task = process->rank >= 0 && sources[i].is_task;
    }
}

static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    /* torchrun calls a job "none" unless it is given a name. */
    return value && *value && strcmp(value, "none") != 0 ? value : NULL;
}

/* An indexed Kubernetes job names each of its hosts JOB-INDEX. */
static void read_job_from_host(struct text *job, const char *host)
{
    const char *index = setting("JOB_COMPLETION_INDEX");
    const char *dash = strrchr(host, '-');
    if (index && dash && strcmp(dash + 1, index) == 0)
        text_add_bytes(job, host, (size_t)(dash - host));
}

/* The outermost launcher first, since its name for the job is the one that people look up. */
static void read_job(struct text job, const char *host)
{
    static const char *const names[] = {"SLURM_JOB_ID",
                                        "JOB_NAME",
                                        "TORCHELASTIC_RUN_ID",
                                        "PMIX_NAMESPACE",
                                        "OMPI_MCA_ess_base_jobid",
                                        "PMI_JOBID",
                                        "PMI_KVSNAME"};
    for (size_t i = 0; i < COUNT_OF(names) && !job.length; i++)
        text_add(&job, setting(names[i]) ? setting(names[i]) : "");
    if (!job.length)
        read_job_from_host(&job, host);
}

struct process identity_read(int driver_version)
{
    struct process process = {
        .pid = getpid(),
        .rank = -1,
        .started = (uint64_t)time(NULL),
        .clock_epoch_ns = clock_epoch_ns(),
        .driver_version = driver_version,
    };
    read_rank(&process);
    struct text run = TEXT_IN(process.run);
    text_add(&run, setting("WARPLINT_RUN") ? setting("WARPLINT_RUN") : "");
    gethostname(process.host, sizeof(process.host) - 1);
    read_job(TEXT_IN(process.job), process.host);
    struct text name = TEXT_IN(process.program);
    text_add(&name, program_invocation_short_name);
    if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
        memcpy(program, process.program, sizeof(process.program));
    return process;
}
