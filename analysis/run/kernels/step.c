#include "analysis/run/kernels/step.h"

#include <stdlib.h>

#include "analysis/run/kernels/graphs.h"

enum {
    FEWEST_STEPS = 8,
    MOST_VOTES = 256,
    /* To time single steps, the vote is taken again whenever the kernels have grown by this part.
     */
    GROWTH_PART = 4,
    MOST_GAPS_A_STEP = 4,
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
static struct cycle cycle_of_gpu(const struct run *run, const struct gpu_watch *gpu)
{
    struct votes votes = {0};
    /* Polls miss a gap now and then, and by chance those misses can look like a long cycle. */
    if (pace_cycle(&gpu->long_gaps).count * MOST_GAPS_A_STEP + MOST_GAPS_A_STEP >
        gpu->long_gaps.runs)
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
    return votes.optimiser.count ? votes.optimiser
                                 : votes.cycles[(votes.voters + 2) / MINORITY_PART];
}

static struct gpu_watch *busiest_gpu(const struct run *run)
{
    struct gpu_watch *busiest = NULL;
    FOR_EACH_GPU(gpu, &run->watch)
    busiest = !busiest || gpu->busy_ns > busiest->busy_ns ? gpu : busiest;
    return busiest;
}

void step_follow(const struct run *run, struct gpu_watch *gpu)
{
    if (gpu->kernels < gpu->next_vote_at)
        return;
    step_times_follow(&gpu->step_times, cycle_of_gpu(run, gpu).kernels);
    gpu->next_vote_at = gpu->kernels + gpu->kernels / GROWTH_PART + FEWEST_STEPS;
}

struct step step_of_run(const struct run *run)
{
    const struct gpu_watch *gpu = run->account.from ? NULL : busiest_gpu(run);
    struct cycle cycle = gpu ? cycle_of_gpu(run, gpu) : (struct cycle){0};
    if (!cycle.count)
        return (struct step){0};
    struct step step = drains_step(&gpu->drain_times, cycle);
    step.busy_ns -= scaled(step.busy_ns, run->profile.gpus[gpu->ordinal].others_share);
    step.kernels =
        step.count ? cycle.kernels * (double)run_progress(run) / (double)gpu->kernels : 0;
    step_times_describe(&gpu->step_times, &step);
    return step;
}

struct stalls stalls_of_run(const struct run *run)
{
    struct step step = step_of_run(run);
    return stalls_of_note(&run->watch.stalls, run_progress(run), run->account.from,
                          2 * step.ns - step.busy_ns);
}
