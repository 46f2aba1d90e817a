#include "analysis/run/history/causes.h"

void causes_add(struct gpu_account *gpu, enum idle_cause cause, uint64_t ns)
{
    if (!ns)
        return;
    gpu->binned_idle_ns += ns;
    uint64_t to = shorter(gpu->busy_ns + gpu->binned_idle_ns, between(gpu->first_at, gpu->until));
    bins_add(&gpu->idle_bins[cause], between(ns, to), to, ns);
}

/* Returns their sum. */
static uint64_t weigh_causes(const struct gpu_account *gpu, uint64_t from, uint64_t to,
                             struct causes *weights)
{
    uint64_t total = 0;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        total += weights->ns[cause] = bins_between(&gpu->idle_bins[cause], from, to);
    return total;
}

/* Blame that had to wait for a line of Python lands a little late, so the neighbours may speak. */
struct causes causes_between(const struct gpu_account *gpu, uint64_t from, uint64_t to,
                             uint64_t idle_ns)
{
    struct causes causes;
    uint64_t total = weigh_causes(gpu, from, to, &causes);
    for (uint64_t reach = longer(to - from, 1);
         total < idle_ns / 2 && reach / 2 < between(gpu->first_at, gpu->until); reach *= 2)
        total = weigh_causes(gpu, between(reach, from), to + reach, &causes);
    uint64_t rest = idle_ns;
    int largest = IDLE_UNSEEN;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        causes.ns[cause] = shorter(rest, scaled(idle_ns, share_of(causes.ns[cause], total)));
        rest -= causes.ns[cause];
    }
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        largest = causes.ns[cause] > causes.ns[largest] ? cause : largest;
    causes.ns[largest] += rest;
    return causes;
}
