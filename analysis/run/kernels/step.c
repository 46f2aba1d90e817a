#include "analysis/run/kernels/step.h"

#include <stdlib.h>

#include "analysis/run/kernels/graphs.h"

enum {
    FEWEST_STEPS = 8,
    MOST_VOTES = 256,
    /* Fewer than this part of the kernels are those of a log line or an evaluation. */
    MINORITY_PART = 6,
};

/* Each kernel, graph and wait that recurs throughout the run votes for its own cycle. */
struct votes {
    size_t voters, count; /* one that keeps to no cycle abstains */
    struct cycle cycles[MOST_VOTES];
    struct cycle optimiser; /* the longest of an optimiser's kernels */
};

static void vote(struct votes *votes, const struct gpu_watch *gpu, const struct pace *pace,
                 bool is_optimiser)
{
    if (!pace || pace->runs + pace->in_a_row < FEWEST_STEPS ||
        pace_reach(pace) * 3 < gpu->kernels || votes->voters == MOST_VOTES)
        return;
    struct cycle cycle = pace_cycle(pace);
    votes->voters++;
    if (cycle.count < FEWEST_STEPS)
        return;
    votes->cycles[votes->count++] = cycle;
    if (is_optimiser && cycle.kernels > votes->optimiser.kernels)
        votes->optimiser = cycle;
}

static int longest_first(const void *first, const void *second)
{
    const struct cycle *a = first;
    const struct cycle *b = second;
    int order = (a->kernels < b->kernels) - (a->kernels > b->kernels);
    return order ? order : (a->count < b->count) - (a->count > b->count);
}

/* With gradients that are accumulated, only the optimiser tells a step from its parts. */
static struct step step_of_gpu(const struct run *run, const struct gpu_watch *gpu)
{
    struct votes votes = {0};
    vote(&votes, gpu, &gpu->long_gaps, false);
    vote(&votes, gpu, &gpu->ended_graph, false);
    for (const struct graph *graph = run->graphs.table; graph; graph = graph->hh.next)
        if (graph->gpu == gpu->ordinal)
            vote(&votes, gpu, &graph->pace, false);
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next)
        if (kernel->key.gpu->ordinal == gpu->ordinal)
            vote(&votes, gpu, kernel->pace, kernel->owner && kernel->role == ROLE_OPTIMISER);
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next)
        if (claim->paced_gpu == gpu->ordinal)
            vote(&votes, gpu, claim->pace, false);
    qsort(votes.cycles, votes.count, sizeof(*votes.cycles), longest_first);
    struct cycle cycle =
        votes.optimiser.count ? votes.optimiser : votes.cycles[(votes.voters + 2) / MINORITY_PART];
    return cycle.count ? drains_step(&gpu->drain_times, cycle) : (struct step){0};
}

/* The busiest GPU's. */
struct step step_of_run(const struct run *run)
{
    const struct gpu_watch *busiest = NULL;
    FOR_EACH_GPU(gpu, &run->watch)
    busiest = !busiest || gpu->busy_ns > busiest->busy_ns ? gpu : busiest;
    return busiest && !run->account.from ? step_of_gpu(run, busiest) : (struct step){0};
}
