#include "analysis/pipeline/gains.h"

#include "analysis/run/estimates.h"
#include "analysis/run/totals.h"

enum {
    /* No set-up comes back to one line as often as this. */
    MANY_RETURNS = 500,
};

/* No fix makes a kernel shorter than this. */
#define SHORTEST_KERNEL_NS 2000.0
/* In standard deviations of a count of polls, squared. */
#define DOUBT 2.25
/* A GPU that is no busier than this never fills its queue, so it is the host that sets the pace. */
#define ROOMY 0.8

bool is_enough_gain(const struct linter *linter, double share)
{
    return share * 100 >= SHARED_THRESHOLD(linter->options.thresholds, GAIN);
}

/* In a finished run, a few returns that span less than a fifth of the launches were set-up. */
static bool is_a_loop(const struct linter *linter, const struct stretch *stretch)
{
    uint64_t repeats = (uint64_t)SHARED_THRESHOLD(linter->options.thresholds, REPEATS);
    bool has_lasted = stretch_ns(stretch) >= LASTING_NS;
    if (!linter->is_over)
        return has_lasted && stretch->returns >= 4 * repeats;
    return stretch->returns >= longer(repeats, 1) &&
           (has_lasted || stretch->returns >= MANY_RETURNS ||
            stretch_kernels(stretch) * 5 >= run_progress(&linter->run));
}

static double share_in(const struct stretch *stretch, struct stake stake, uint64_t lost_ns)
{
    return share_of(scaled(lost_ns, stake.of_lost) + scaled(stretch->blocked_ns, stake.of_blocked),
                    stretch_ns(stretch));
}

/* One long pause makes no warning, and nor do a few polls that happened to find the GPU idle. */
static enum severity severity_in(const struct linter *linter, const struct stretch *stretch,
                                 struct stake stake)
{
    double share = share_in(stretch, stake, stretch->lost_ns - stretch->largest_ns);
    double margin = share - SHARED_THRESHOLD(linter->options.thresholds, GAIN) / 100.0;
    bool is_sure =
        is_enough_gain(linter, share_in(stretch, stake, 0)) ||
        (margin >= 0 && margin * margin * (double)stretch->polls >= DOUBT * share * share);
    uint64_t repeats = (uint64_t)SHARED_THRESHOLD(linter->options.thresholds, REPEATS);
    if (is_sure && is_a_loop(linter, stretch))
        return SEVERITY_WARNING;
    return share >= NOTABLE_SHARE && stretch->returns >= repeats ? SEVERITY_NOTE : SEVERITY_NONE;
}

static void consider(const struct linter *linter, const struct stretch *stretch, struct stake stake,
                     struct verdict *best)
{
    enum severity severity = severity_in(linter, stretch, stake);
    /* A longer stretch speaks only if it holds much more, since it takes in pauses too. */
    if (severity > best->severity ||
        (severity == best->severity && stretch->returns > 2 * best->stretch->returns)) {
        best->severity = severity;
        best->stretch = stretch;
    }
}

struct verdict weigh(const struct linter *linter, struct stake stake)
{
    const struct stretches *all = stake.stretches;
    struct verdict best = {.stretch = all->current};
    for (int scale = 0; scale < SCALES; scale++) {
        consider(linter, &all->current[scale], stake, &best);
        consider(linter, &all->costliest[scale], stake, &best);
    }
    best.gain = (struct gain){
        scaled(all->lost_ns, stake.of_lost) + scaled(all->blocked_ns, stake.of_blocked),
        share_in(best.stretch, stake, best.stretch->lost_ns), stake.of_blocked > 0,
        all->current[SCALES - 1].first.at, all->current[SCALES - 1].last.at};
    return best;
}

uint64_t claim_gain(const struct run *run, struct grid_group *group, double loss)
{
    const struct gpu_account *gpu = account_of_group(run, group);
    double ns = grid_group_believed_ns(run, group) -
                SHORTEST_KERNEL_NS * (double)grid_group_timed_runs(group);
    if (ns <= 0 || !gpu)
        return 0;
    ns *= group->unclaimed * loss * share_that_holds_up(gpu);
    group->unclaimed *= 1 - loss;
    return (uint64_t)(ns / (double)gpus_at_work(&run->account, gpu));
}

double share_of_phase(const struct gpu_account *gpu, uint64_t gain_ns, uint64_t span_ns,
                      bool with_sleep)
{
    uint64_t whole_ns = gpu ? working_ns(gpu, with_sleep) : 0;
    return share_of(gain_ns,
                    longer(span_ns >= LASTING_NS ? shorter(span_ns, whole_ns) : whole_ns, gain_ns));
}

uint64_t working_ns(const struct gpu_account *gpu, bool with_sleep)
{
    struct totals totals = totals_of_gpu(gpu);
    return totals.wall_ns - totals.idle[IDLE_START_UP] -
           (with_sleep ? 0 : totals.idle[IDLE_ASLEEP]);
}

/* A faster kernel gains nothing while the GPU has time to spare and the host does not wait for it.
 */
double share_that_holds_up(const struct gpu_account *gpu)
{
    double awaited = gpu->busy_ns ? share_of(gpu->blocked_ns, gpu->busy_ns) : 1;
    double busy = share_of(totals_of_gpu(gpu).busy_ns, working_ns(gpu, false));
    double filled = (busy - ROOMY) / (1 - ROOMY);
    return awaited > filled ? awaited : filled;
}
