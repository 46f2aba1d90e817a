#include "analysis/run/kernels/estimates.h"

#include "analysis/run/busy/ties.h"
#include "analysis/run/busy/uses.h"
#include "analysis/run/kernels/graphs.h"
#include "analysis/time/account.h"

enum {
    /* One kernel's time may well vary this much with its data, but this many kernels' will not. */
    ERRATIC_RATIO = 4,
    ERRATIC_KERNELS = 3,
    MANY_UNTIMED = 100,
    /* With fewer, the polls are less sure than the samples. */
    ENOUGH_BUSY_POLLS = 30,
    STALE_STACK_RATIO = 4,
};

#define WORTH_SAMPLING_SHARE 0.01
#define WORTH_A_STACK_SHARE 0.03
#define TOLERANCE 0.1
#define NOISE_A_LAUNCH_NS 5000.0
/* An estimate is raised by at most four times its own uncertainty. */
#define MOST_RAISE_SQUARED 16

struct ticket ticket_of_sample(const struct run *run, const struct event *event)
{
    struct ticket ticket = run->tickets[event->sample.ticket % TICKETS];
    return ticket.context == event->context ? ticket : (struct ticket){0};
}

/* All sizes of a configuration share one gap, so they are planned as one series that varies. */
static struct timings timings_of_all_sizes(const struct configuration *configuration)
{
    struct timings all = {0};
    double squares = 0;
    for (const struct grid_group *group = configuration->groups; group; group = group->next) {
        const struct timings *own = &group->timings;
        double launches = own->count ? (double)group->launches : 0;
        all.last_launch += (uint64_t)launches;
        all.settled_ns += timings_total_ns(own, (uint64_t)launches);
        all.recent_ns += launches * own->recent_ns;
        squares += launches * (own->spread + own->recent_ns * own->recent_ns);
    }
    all.recent_ns /= (double)longer(all.last_launch, 1);
    all.spread = squares / (double)longer(all.last_launch, 1) - all.recent_ns * all.recent_ns;
    return all;
}

static uint64_t mean_blocks_of(const struct configuration *configuration)
{
    double blocks = 0;
    uint64_t launches = 0;
    for (const struct grid_group *group = configuration->groups; group; group = group->next) {
        blocks += (double)group->blocks * (double)group->launches;
        launches += group->launches;
    }
    return (uint64_t)(blocks / (double)longer(launches, 1));
}

void estimates_plan_sample(const struct run *run, const struct grid_group *group,
                           const struct timings *timings, uint64_t launches)
{
    const struct gpu_watch *gpu = run->watch.gpus[gpu_of_group(group)->ordinal];
    double least_ns = gpu ? (double)gpu->all_expected_ns * WORTH_SAMPLING_SHARE : 0;
    if (!group->timings.is_weak && timings->recent_ns > 0)
        group->configuration->sample_gap = timings_next_gap(timings, launches, least_ns);
}

/* Stacks are read by lot, and a heavy kernel's last one may have been in a warm-up. */
static bool has_stale_stack(const struct run *run, const struct grid_group *group)
{
    const struct gpu_watch *gpu = run->watch.gpus[gpu_of_group(group)->ordinal];
    return gpu && group->launches > STALE_STACK_RATIO * group->picked_launches &&
           group->timings.recent_ns * (double)group->launches >=
               (double)gpu->all_expected_ns * WORTH_A_STACK_SHARE;
}

void estimates_add_sample(struct run *run, const struct event *event)
{
    struct ticket ticket = ticket_of_sample(run, event);
    if (!ticket.group && !ticket.graph)
        return;
    run->tickets[event->sample.ticket % TICKETS] = (struct ticket){0};
    struct graph *graph = ticket.graph ? graphs_find(&run->graphs, ticket.graph) : NULL;
    struct grid_group *group = ticket.group;
    if (graph)
        timings_add(&graph->timings, ticket.launch, event->sample.ns, event->sample.kind);
    if (!group)
        return;
    use_add_sample(ticket,
                   grid_group_sample(group, ticket.launch, event->sample.ns, event->sample.kind),
                   event->sample.kind);
    group->configuration->mean_blocks = mean_blocks_of(group->configuration);
    if (has_stale_stack(run, group))
        group->configuration->wants_stack = true;
    struct timings all = timings_of_all_sizes(group->configuration);
    estimates_plan_sample(run, group, &all, all.last_launch);
}

static double ratio(uint64_t a, uint64_t b)
{
    return a > b ? (double)a / (double)b : (double)b / (double)a;
}

static bool is_erratic(const struct grid_group *group)
{
    return group->brief.count && group->lengthy.count &&
           mean_ns_of(group->lengthy) > ERRATIC_RATIO * mean_ns_of(group->brief);
}

/* NCCL's kernels vary with the other ranks. */
static bool has_erratic_group(const struct kernel *kernel)
{
    if (is_collective(kernel))
        return false;
    for (const struct configuration *configuration = kernel->configurations; configuration;
         configuration = configuration->next)
        for (const struct grid_group *group = configuration->groups; group; group = group->next)
            if (is_erratic(group))
                return true;
    return false;
}

/* A kernel has a row for each GPU, and is not to count once for each. */
static bool gpu_seems_shared(const struct run *run)
{
    int erratic[MAX_GPUS] = {0};
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next)
        if (has_erratic_group(kernel) && ++erratic[kernel->key.gpu->ordinal] >= ERRATIC_KERNELS)
            return true;
    return false;
}

uint64_t grid_group_timed_runs(const struct grid_group *group)
{
    return group->graph_ns > 0 ? group->runs : group->ns >= 0 ? group->launches : 0;
}

/* On a shared GPU, a long sample is believed only in the company of others, and of no short one. */
double grid_group_believed_ns(const struct run *run, const struct grid_group *group)
{
    if (!grid_group_timed_runs(group))
        return -1;
    if (run->gpu_is_shared && (is_erratic(group) || group->lengthy.count == 1))
        return group->brief.count ? mean_ns_of(group->brief) * (double)grid_group_timed_runs(group)
                                  : -1;
    return grid_group_total_ns(group);
}

/*
 * A short run on a shared GPU may not seem shared. So one long sample proves nothing, and nor do
 * several of a library's kernel, whose grid follows the size of its work.
 */
double grid_group_sure_ns(const struct grid_group *group, double ns)
{
    if (!group->timings.count)
        return ns;
    double runs = (double)grid_group_timed_runs(group);
    double bound = ns;
    if (group->configuration->key.kernel->owner)
        bound = group->shortest_ns * runs;
    else if (is_erratic(group) && group->lengthy.count == 1)
        bound = mean_ns_of(group->brief) * runs;
    return bound < ns ? bound : ns;
}

static double whole_waves(const struct grid_group *group)
{
    double waves = waves_of(&group->configuration->fit, group->blocks);
    return waves > 1 ? waves : 1;
}

/* An untimed size takes the nearest timed one's, scaled by waves: a wave takes as long, full or
 * not. */
static void estimate_group(struct grid_group *group)
{
    group->graph_ns = group->ended_graph_ns;
    group->ns = uses_total_ns(group);
    group->variance = timings_variance(&group->timings, group->launches);
    if (group->timings.count)
        return;
    const struct grid_group *nearest = NULL;
    for (const struct grid_group *other = group->configuration->groups; other; other = other->next)
        if (other->timings.count && (!nearest || ratio(other->blocks, group->blocks) <
                                                     ratio(nearest->blocks, group->blocks)))
            nearest = other;
    group->ns = nearest ? timings_total_ns(&nearest->timings, nearest->launches) *
                              (double)group->launches / (double)nearest->launches *
                              whole_waves(group) / whole_waves(nearest)
                        : -1;
    group->variance = nearest ? group->ns * group->ns : 0;
}

/* One GPU's estimates, and how they are to be corrected. */
struct balance {
    double ns, variance;
    double noise_ns;  /* by which the samples of short kernels may be too long */
    uint64_t untimed; /* kinds of launch */
    double untimed_graph_kernels;
    double shift;   /* for each unit of variance */
    double denoise; /* the share of the noise that is taken off */
    double scale;
    double spare_ns; /* busy time that nothing timed explains */
    double limit_ns; /* for a kernel that keeps to one stream */
};

/* Whether a difference from the busy time is more than the chance of the polls explains. */
static bool is_clear(const struct gpu_watch *gpu, double difference, double ns)
{
    return difference > ns * TOLERANCE && difference * difference > 4 * gpu->busy_variance;
}

static void lower_to(const struct gpu_watch *gpu, struct balance *balance, double ns)
{
    double excess = balance->ns - ns;
    balance->denoise = excess < balance->noise_ns ? excess / balance->noise_ns : 1;
    double left = balance->ns - balance->denoise * balance->noise_ns;
    balance->scale = is_clear(gpu, left - ns, ns) ? ns / left : 1;
}

static double noise_of(const struct grid_group *group)
{
    double most = NOISE_A_LAUNCH_NS * (double)group->launches;
    bool is_noisy = group->timings.noisy_ns[0] > 0 && group->ns > 0 && group->ns < 4 * most;
    return !is_noisy ? 0 : group->ns * 0.75 < most ? group->ns * 0.75 : most;
}

static void settle_balance(const struct run *run, int ordinal, struct balance *balance)
{
    const struct gpu_watch *gpu = run->watch.gpus[ordinal];
    const struct gpu_account *account = run->account.gpus[ordinal];
    balance->scale = 1;
    if (!account || gpu->busy_polls < ENOUGH_BUSY_POLLS)
        return;
    struct totals totals = totals_of_gpu(account);
    double most_ns = (double)(totals.busy_ns + totals.idle[IDLE_UNSEEN] + gpu->latency_ns);
    double least_ns = (double)between(account->tally.longest_copies_ns, totals.busy_ns);

    bool has_other_work = balance->untimed || run->gpu_is_shared || run->gaps[GAP_UNMODELLED];
    balance->limit_ns = most_ns;
    if (runs_serially(gpu) && balance->ns > most_ns)
        lower_to(gpu, balance, most_ns);
    if (has_other_work || !is_clear(gpu, least_ns - balance->ns, least_ns))
        return;
    if (balance->untimed_graph_kernels > 0)
        balance->spare_ns = least_ns - balance->ns;
    else if (balance->variance > 0)
        balance->shift = (least_ns - balance->ns) / balance->variance;
}

static double corrected(const struct balance *balance, double ns, double variance, bool is_serial)
{
    double raise = balance->shift * variance;
    while (raise * raise > MOST_RAISE_SQUARED * variance)
        raise *= 0.9;
    ns = ns * balance->scale + raise;
    bool is_too_long =
        is_serial && balance->limit_ns > 0 && ns > balance->limit_ns * (1 + TOLERANCE);
    return is_too_long ? balance->limit_ns : ns;
}

static double kernels_run_by(const struct graph *graph)
{
    return (double)graph->replays * (double)longer(graph->enabled, 1);
}

static void estimate_all(struct run *run, struct balance balances[MAX_GPUS])
{
    for (struct grid_group *group = run->groups; group; group = group->newer) {
        struct balance *balance = &balances[gpu_of_group(group)->ordinal];
        estimate_group(group);
        group->ns *= group->ns > 0 ? own_share(run, gpu_of_group(group)->ordinal) : 1;
        balance->ns += group->ns > 0 ? group->ns : 0;
        balance->variance += group->variance;
        balance->noise_ns += noise_of(group);
        balance->untimed += group->ns < 0 && group->launches >= ENOUGH_BUSY_POLLS;
    }
    for (struct graph *graph = run->graphs.table; graph; graph = graph->hh.next) {
        graph->ns = timings_total_ns(&graph->timings, graph->replays) * own_share(run, graph->gpu);
        graph->variance = timings_variance(&graph->timings, graph->replays);
        balances[graph->gpu].ns += graph->ns;
        balances[graph->gpu].variance += graph->variance;
        balances[graph->gpu].untimed_graph_kernels +=
            graph->timings.count ? 0 : kernels_run_by(graph);
    }
    for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
        balances[gpu].ns += (double)run->graphs.ended_ns[gpu];
        settle_balance(run, gpu, &balances[gpu]);
    }
}

static void age_runs(struct run *run)
{
    double kept = share_of(RECENT_NS, RECENT_NS + between(run->busy.aged_at, run->profile.latest));
    run->busy.aged_at = run->profile.latest;
    for (struct grid_group *group = run->groups; group; group = group->newer) {
        group->recent_runs = group->recent_runs * kept + (double)(group->runs - group->aged_runs);
        group->aged_runs = group->runs;
    }
}

static void add_up_graphs(struct run *run, const struct balance balances[MAX_GPUS])
{
    run->gaps[GAP_UNTIMED_GRAPHS] = 0;
    run->gaps[GAP_WHOLE_GRAPHS] = run->graphs.ended_whole;
    for (struct use *use = run->busy.uses; use; use = use->hh.next)
        use->graph_ns = use->ended_graph_ns;
    for (int ordinal = 0; ordinal < run->account.gpu_limit; ordinal++) {
        struct gpu_account *gpu = run->account.gpus[ordinal];
        if (!gpu)
            continue;
        gpu->kernel_ns = 0;
        gpu->graph_ns = run->graphs.ended_ns[ordinal];
    }
    for (struct graph *graph = run->graphs.table; graph; graph = graph->hh.next) {
        const struct balance *balance = &balances[graph->gpu];
        if (!graph->replays || !run->account.gpus[graph->gpu])
            continue;
        graph->ns = graph->timings.count ? corrected(balance, graph->ns, graph->variance, true)
                                         : balance->spare_ns * kernels_run_by(graph) /
                                               balance->untimed_graph_kernels;
        run->gaps[GAP_UNTIMED_GRAPHS] +=
            graph->ns <= 0 && graph->replays >= MANY_UNTIMED ? graph->replays : 0;
        run->account.gpus[graph->gpu]->graph_ns += (uint64_t)graph->ns;
        run->gaps[GAP_WHOLE_GRAPHS] += graph_split(graph, false);
    }
}

static void add_up_group(struct run *run, struct grid_group *group, const struct balance *balance)
{
    struct kernel *kernel = group->configuration->key.kernel;
    struct gpu_account *gpu = run->account.gpus[gpu_of_group(group)->ordinal];
    kernel->estimate.graph_ns += group->graph_ns;
    run->gpu_ns += group->graph_ns;
    if (group->ns < 0)
        return;
    group->ns = corrected(balance, group->ns - balance->denoise * noise_of(group), group->variance,
                          !kernel->on_several_streams);
    uses_divide(run, group);
    kernel->estimate.samples += group->timings.count;
    kernel->estimate.launches += group->launches;
    kernel->estimate.ns += group->ns;
    run->gpu_ns += group->ns;
    run->timed_launches += group->launches;
    if (gpu)
        gpu->kernel_ns += (uint64_t)group->ns;
}

/* A run's last few samples go unread, so a few untimed launches matter only if refused. */
static bool lacks_times(uint64_t launches, uint64_t timed, bool was_untimable)
{
    uint64_t untimed = launches - timed;
    return untimed && untimed * 10 >= launches && (untimed >= MANY_UNTIMED || was_untimable);
}

static bool a_gpu_lacks_times(const struct run *run)
{
    struct {
        uint64_t launches, timed;
    } totals[MAX_GPUS] = {0};
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next) {
        totals[kernel->key.gpu->ordinal].launches += kernel->runs[RAN_DIRECTLY];
        totals[kernel->key.gpu->ordinal].timed += kernel->estimate.launches;
    }
    for (int gpu = 0; gpu < MAX_GPUS; gpu++)
        if (lacks_times(totals[gpu].launches, totals[gpu].timed, run->gpus[gpu].was_untimable))
            return true;
    return false;
}

static void note_untimed(struct run *run)
{
    bool matters = lacks_times(run->launches, run->timed_launches, false) || a_gpu_lacks_times(run);
    run->gaps[GAP_UNTIMED] = run->setup.timing && matters ? run->launches - run->timed_launches : 0;
}

static void note_gaps(struct run *run)
{
    struct totals totals = totals_of_run(&run->account);
    bool is_blind = totals.idle[IDLE_UNSEEN] > longer(totals.wall_ns / 20, 5 * MILLISECOND);
    note_untimed(run);
    run->gaps[GAP_SHARED_GPU] = run->gpu_is_shared;
    run->gaps[GAP_NO_TIMING] = !run->setup.timing && run_progress(run);
    run->gaps[GAP_UNSEEN_TIME] = is_blind ? totals.idle[IDLE_UNSEEN] / MILLISECOND : 0;
    run->gaps[GAP_CLAIMS_FULL] = run->watch.claims.dropped + run->account.lost_cells;
}

void estimates_refresh(struct run *run)
{
    struct balance balances[MAX_GPUS] = {0};
    run->gpu_is_shared = gpu_seems_shared(run);
    run->gpu_ns = 0;
    run->timed_launches = 0;
    for (struct kernel *kernel = run->kernels; kernel; kernel = kernel->next)
        kernel->estimate = (struct estimate){0};
    age_runs(run);
    estimate_all(run, balances);
    add_up_graphs(run, balances);
    for (struct grid_group *group = run->groups; group; group = group->newer)
        add_up_group(run, group, &balances[gpu_of_group(group)->ordinal]);
    ties_refresh(run);
    note_gaps(run);
}
