#include "analysis/run/kernels/backlog.h"

/* A graph is one launch, so all of its time counts. */
static double backlog_of(const struct gpu_account *gpu, const struct grid_group *group)
{
    double beyond_ns = group->ns - gpu->issue_ns * (double)group->launches;
    return (beyond_ns > 0 ? beyond_ns : 0) + group->graph_ns;
}

static double issuing_ns(const struct gpu_account *gpu)
{
    struct totals totals = totals_of_gpu(gpu);
    return (double)between(totals.blocked_ns + totals.idle[IDLE_WAITS] + totals.idle[IDLE_HOST],
                           working_ns(&totals));
}

void backlog_refresh(struct run *run)
{
    FOR_EACH_GPU(gpu, &run->account)
    {
        gpu->issue_ns = issuing_ns(gpu) / (double)longer(run_submissions(run), 1);
        gpu->backlog_ns = 0;
    }
    for (const struct grid_group *group = run->groups; group; group = group->newer) {
        struct gpu_account *gpu = run->account.gpus[gpu_of_group(group)->ordinal];
        if (gpu)
            gpu->backlog_ns += (uint64_t)backlog_of(gpu, group);
    }
}

double backlog_share_of(const struct gpu_account *gpu, const struct grid_group *group)
{
    double ns = grid_group_total_ns(group);
    return ns > 0 ? backlog_of(gpu, group) / ns * share_of(gpu->tally.blocked_ns, gpu->backlog_ns)
                  : 0;
}
