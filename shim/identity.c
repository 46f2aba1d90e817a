#include "shim/identity.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static char program[PATH_MAX];

const char *identity_program(void)
{
    return program;
}

static int read_rank(void)
{
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "SLURM_PROCID",         "JOB_COMPLETION_INDEX"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = secure_getenv(names[i]);
        char *end;
        long rank = value ? strtol(value, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != value && !*end)
            return (int)rank;
    }
    return -1;
}

struct process identity_read(int driver_version)
{
    struct process process = {
        .pid = getpid(),
        .rank = read_rank(),
        .started = (uint64_t)time(NULL),
        .driver_version = driver_version,
    };
    gethostname(process.host, sizeof(process.host) - 1);
    struct text name = TEXT_IN(process.program);
    text_add(&name, program_invocation_short_name);
    if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
        memcpy(program, process.program, sizeof(process.program));
    return process;
}
