#include "analysis/run/busy/others.h"

#include "analysis/run/busy/uses.h"

enum {
    LEAST_DELAYED_SAMPLES = 8,
    /* The kernels that can tell must hold this part of the time, to speak for the rest. */
    TELLING_PART = 4,
};

#define LEAST_SHARE 0.05

/* The process's own streams, contexts and page faults delay a kernel in the same way. */
static bool could_delay_itself(const struct run *run, const struct gpu_watch *gpu)
{
    int contexts = 0;
    for (int i = 0; i < MAX_CONTEXTS; i++)
        contexts += run->streams.contexts[i] && run->streams.contexts[i]->issued &&
                    run->streams.contexts[i]->gpu->ordinal == gpu->ordinal;
    return contexts > 1 || !runs_serially(gpu) || run->managed.site;
}

/* Any other kernel may vary with its data, but several will not where NVML lists a neighbour. */
static bool can_tell(const struct run *run, const struct gpu_watch *gpu, const struct use *use)
{
    const struct kernel *kernel = use->key.group->configuration->key.kernel;
    return use->usual.count && !is_collective(kernel) &&
           (use->key.product || kernel->role == ROLE_ELEMENTWISE ||
            (run->gpu_is_shared && gpu->counters.processes > 1));
}

double share_of_others(const struct run *run, const struct gpu_watch *gpu)
{
    double all_ns = 0;
    double telling_ns = 0;
    double own_ns = 0;
    uint64_t delayed = 0;
    for (const struct use *use = run->busy.uses; use; use = use->hh.next) {
        struct samples both = {use->usual.count + use->delayed.count,
                               use->usual.sum_ns + use->delayed.sum_ns};
        if (!both.count || gpu_of_group(use->key.group)->ordinal != gpu->ordinal)
            continue;
        all_ns += (double)use->launches * mean_ns_of(both);
        if (!can_tell(run, gpu, use))
            continue;
        telling_ns += (double)use->launches * mean_ns_of(both);
        own_ns += (double)use->launches * mean_ns_of(use->usual);
        delayed += use->delayed.count;
    }
    if (delayed < LEAST_DELAYED_SAMPLES || telling_ns * TELLING_PART < all_ns ||
        could_delay_itself(run, gpu))
        return 0;
    double share = 1 - own_ns / telling_ns;
    return share >= LEAST_SHARE ? share : 0;
}
