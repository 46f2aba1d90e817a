#include "analysis/rules/lateness.h"

#include "analysis/base/memory.h"

/* A shorter run has too few polls and samples to tell two ranks apart. */
#define SHORTEST_JOB (300 * MILLISECOND)

enum {
    /* Of thousands of estimates some are high by chance, so the highest hundredth is passed over.
     */
    CHANCE_PART = 100,
    FEWEST_PAUSES = 2,
};

typedef uint64_t figure(const struct job_rank *rank, const void *which);
#define FIGURE(name, value)                                              \
    static uint64_t name(const struct job_rank *rank, const void *which) \
    {                                                                    \
        (void)which;                                                     \
        return value;                                                    \
    }
FIGURE(steady_of, rank->steady_ns)
FIGURE(steps_of, rank->steps)
FIGURE(compute_of, rank->compute_ns)
FIGURE(host_of, rank->host_ns)
FIGURE(exposed_of, rank->exposed_ns)
FIGURE(blocks_of, rank->blocks)
FIGURE(clock_of, rank->megahertz)
FIGURE(role_of, rank->role)

static uint64_t delay_of(const struct job_rank *rank, const void *which)
{
    for (size_t i = 0; i < KEPT_DELAYS; i++)
        if (rank->delays[i].id == ((const struct job_delay *)which)->id)
            return rank->delays[i].ns;
    return 0;
}

static uint64_t own_ns(const struct job_rank *rank)
{
    return rank->compute_ns + rank->host_ns;
}

/* The ranks from `first` on; with `like`, only those that have its role. */
struct peers {
    const struct job_case *job;
    size_t first;
    const struct job_rank *like;
};

static bool is_peer(struct peers peers, size_t index)
{
    return !peers.like || peers.job->ranks[index].role == peers.like->role;
}

static int rising(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median(struct peers peers, figure *of, const void *which)
{
    uint64_t *values = ZEROED(uint64_t, peers.job->count);
    size_t count = 0;
    for (size_t i = peers.first; i < peers.job->count; i++)
        if (is_peer(peers, i))
            values[count++] = of(&peers.job->ranks[i], which);
    qsort(values, count, sizeof(*values), rising);
    uint64_t middle = values[count / 2];
    free(values);
    return middle;
}

/* The others that do what the latest rank does, or all the others if none does. */
static struct peers peers_of_late(const struct job_case *job, size_t late_count)
{
    struct peers peers = {job, late_count, job->ranks};
    for (size_t i = late_count; i < job->count; i++)
        if (is_peer(peers, i))
            return peers;
    return (struct peers){job, late_count};
}

static uint64_t least_gain_ns(const struct job_case *job)
{
    return longer(scaled(job->steady_ns, job->least_gain), 1);
}

/* The own time that sets the job's pace once the first `late_count` ranks are mended. */
static uint64_t next_own_ns(const struct job_case *job, size_t late_count)
{
    return own_ns(&job->ranks[late_count + (job->count - late_count) / CHANCE_PART]);
}

/* The fewest ranks that stand clear of the rest; 0 if there are none, or they would be most. */
static size_t count_late(const struct job_case *job)
{
    for (size_t count = 1; count * 2 <= job->count; count++) {
        uint64_t last_ns = own_ns(&job->ranks[count - 1]);
        if ((last_ns - own_ns(&job->ranks[count])) * 2 >= least_gain_ns(job) &&
            last_ns - next_own_ns(job, count) >= least_gain_ns(job))
            return count;
    }
    return 0;
}

static void blame_host(struct lateness *late, struct peers peers, uint64_t excess_ns)
{
    const struct job_delay *delays = peers.job->ranks->delays;
    uint64_t most_ns = 0;
    late->kind = LATE_BY_HOST;
    late->own_ns = late->ns = shorter(late->ns, excess_ns);
    for (const struct job_delay *delay = delays; delay < delays + KEPT_DELAYS; delay++) {
        uint64_t ns = between(median(peers, delay_of, delay), delay->ns);
        /* A line with a small part of the lateness would mislead. */
        if (ns <= most_ns || ns * KEPT_DELAYS < excess_ns)
            continue;
        most_ns = ns;
        late->cause = delay->cause;
        late->place = delay->place;
    }
}

static double excess_over(uint64_t usual, uint64_t value)
{
    return usual ? (double)between(usual, value) / (double)usual : 0;
}

static void blame_gpu(struct lateness *late, struct peers peers, uint64_t excess_ns)
{
    const struct job_rank *rank = peers.job->ranks;
    late->ns = shorter(late->ns, excess_ns);
    late->excess = excess_over(rank->compute_ns - excess_ns, rank->compute_ns);
    late->usual_megahertz = median(peers, clock_of, NULL);
    double more_blocks = excess_over(median(peers, blocks_of, NULL), rank->blocks);
    late->kind = more_blocks * 2 >= late->excess ? LATE_BY_WORK : LATE_BY_KERNELS;
}

static struct lateness find_late_ranks(const struct job_case *job)
{
    const struct job_rank *rank = job->ranks;
    struct lateness late = {.count = count_late(job)};
    if (!late.count)
        return late;
    struct peers peers = peers_of_late(job, late.count);
    uint64_t waited_ns = between(rank->exposed_ns, median(peers, exposed_of, NULL));
    uint64_t host_ns = between(median(peers, host_of, NULL), rank->host_ns);
    uint64_t compute_ns = between(median(peers, compute_of, NULL), rank->compute_ns);
    late.ns = shorter(own_ns(rank) - next_own_ns(job, late.count), waited_ns);
    if (host_ns >= compute_ns)
        blame_host(&late, peers, host_ns);
    else
        blame_gpu(&late, peers, compute_ns);
    return late;
}

/* Each rank knows only of its latest pauses, so they are compared from here on. */
static uint64_t start_of_known(struct peers peers, enum host_cause cause)
{
    uint64_t start = 0;
    for (size_t i = 0; i < peers.job->count; i++) {
        const struct job_pauses *pauses = &peers.job->ranks[i].pauses[cause];
        if (is_peer(peers, i) && pauses->count > KEPT_PAUSES)
            start = longer(start, pauses->after[0]);
    }
    return start;
}

static size_t count_distinct(uint64_t *values, size_t count)
{
    size_t distinct = 0;
    qsort(values, count, sizeof(*values), rising);
    for (size_t i = 0; i < count; i++)
        distinct += !i || values[i] != values[i - 1];
    return distinct;
}

/* Pauses before the same collective cost the job one of them. Pauses before different ones add up.
 */
static struct lateness lateness_of_pauses(struct peers peers, enum host_cause cause)
{
    struct lateness late = {LATE_BY_PAUSES, peers.job->count, .cause = cause};
    uint64_t *afters = ZEROED(uint64_t, peers.job->count * KEPT_PAUSES);
    uint64_t start = start_of_known(peers, cause);
    size_t count = 0;
    size_t ranks = 0;
    size_t pausing = 0;
    for (size_t i = 0; i < peers.job->count; i++) {
        const struct job_pauses *pauses = &peers.job->ranks[i].pauses[cause];
        ranks += is_peer(peers, i);
        if (!is_peer(peers, i) || pauses->count < FEWEST_PAUSES)
            continue;
        pausing++;
        late.own_ns += pauses->ns;
        late.place = late.place ? late.place : pauses->place;
        for (size_t k = 0; k < shorter(pauses->count, KEPT_PAUSES); k++)
            if (pauses->after[k] >= start)
                afters[count++] = pauses->after[k];
    }
    uint64_t job_ns = scaled(late.own_ns, share_of(count_distinct(afters, count), count));
    late.own_ns /= longer(ranks, 1);
    late.ns = pausing > 1 ? between(late.own_ns, job_ns) : 0;
    free(afters);
    return late;
}

static struct lateness find_moving_lateness(const struct job_case *job, uint64_t waited_ns)
{
    struct peers all = {job};
    struct peers alike = {job, 0, &(struct job_rank){.role = median(all, role_of, NULL)}};
    struct lateness worst = {LATE_BY_UNEVEN_WORK, job->count,
                             scaled(median(all, compute_of, NULL), job->uneven_share),
                             .excess = job->uneven_share};
    for (enum host_cause cause = 0; cause < HOST_CAUSE_COUNT; cause++) {
        struct lateness late = lateness_of_pauses(alike, cause);
        worst = late.ns > worst.ns ? late : worst;
    }
    worst.ns = shorter(worst.ns, waited_ns);
    return worst;
}

static int most_own_first(const void *first, const void *second)
{
    const struct job_rank *a = first;
    const struct job_rank *b = second;
    int order = (own_ns(a) < own_ns(b)) - (own_ns(a) > own_ns(b));
    return order ? order : (a->process > b->process) - (a->process < b->process);
}

static bool may_share_gpu(const struct job_case *job, const struct job_rank *one)
{
    for (const struct job_rank *other = job->ranks; other < job->ranks + job->count; other++)
        if (other != one && strcmp(other->host, one->host) == 0 &&
            (!*one->bus || !*other->bus || strcmp(other->bus, one->bus) == 0))
            return true;
    return false;
}

/* What the timed collectives say of one rank's time, on average. All zero if none was timed. */
static struct job_collective mean_of_timed(const struct job_case *job)
{
    struct job_collective mean = {0};
    for (size_t i = 0; i < job->collective_count; i++) {
        mean.ns += job->collectives[i].ns / job->count;
        mean.transfer_ns += job->collectives[i].transfer_ns / job->count;
    }
    return mean;
}

/* Even the rank that comes last spends the time of the transfer in a collective. */
static uint64_t transfer_of(const struct job_case *job, struct job_collective timed)
{
    /* If that is another rank each time, all have waited, and only timed calls can tell. */
    uint64_t ns = is_moving(&job->lateness) && !timed.ns ? 0 : UINT64_MAX;
    /* Kernels that only waited for a shared GPU would seem to hide the transfer. */
    uint64_t least_ns = job->is_in_doubt ? median((struct peers){job}, exposed_of, NULL) : 0;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->count; rank++)
        ns = shorter(ns, rank->is_untimed ? 0 : longer(rank->exposed_ns, least_ns));
    ns = between(is_moving(&job->lateness) ? job->lateness.ns : 0, ns);
    return timed.ns ? shorter(ns, timed.transfer_ns) : ns;
}

static bool is_worth_naming(const struct job_case *job, const struct lateness *late)
{
    return late->kind && late->ns >= least_gain_ns(job) && job->steady_ns >= SHORTEST_JOB;
}

void lateness_find(struct job_case *job)
{
    struct peers all = {job};
    qsort(job->ranks, job->count, sizeof(*job->ranks), most_own_first);
    job->steady_ns = median(all, steady_of, NULL);
    job->steps = median(all, steps_of, NULL);
    job->may_share_gpus = may_share_gpu(job, job->ranks);
    struct job_collective timed = mean_of_timed(job);
    struct lateness late = find_late_ranks(job);
    job->is_in_doubt =
        is_worth_naming(job, &late) && late.kind == LATE_BY_KERNELS && job->may_share_gpus;
    if (job->is_in_doubt || !is_worth_naming(job, &late))
        late = find_moving_lateness(
            job, shorter(median(all, exposed_of, NULL),
                         timed.ns ? between(timed.transfer_ns, timed.ns) : UINT64_MAX));
    job->lateness = is_worth_naming(job, &late) ? late : (struct lateness){0};
    job->has_transfer_times = timed.ns;
    job->transfer_ns = transfer_of(job, timed);
}
