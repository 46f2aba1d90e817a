#include "analysis/pipeline/gains.h"

#include "analysis/run/kernels/estimates.h"

/* No fix makes a kernel shorter than this. */
#define SHORTEST_KERNEL_NS 2000.0

struct verdict weigh_line(const struct linter *linter, const struct claim *claim,
                          const struct line_account *line, struct stake stake)
{
    const struct run *run = &linter->run;
    struct judge judge = linter->judge;
    /* A checkpoint comes seldom, and its stack has shown that it is no set-up. */
    if (claim && has_named_cause(claim) && judge.is_over && recurs_throughout(&run->account, line))
        judge.repeats /= 2;
    struct verdict verdict = judge_line(&judge, line, stake);
    if (claim && claim->last.at) {
        verdict.gain.first_at = shorter(longer(claim->first_at, run->account.from), claim->last.at);
        verdict.gain.last_at = claim->last.at;
    }
    return verdict;
}

/* No other gain takes that part of a kernel's time. */
void add_removed_kernels(struct gain *gain, uint64_t count, double kernel_ns)
{
    double each_ns = kernel_ns < SHORTEST_KERNEL_NS ? kernel_ns : SHORTEST_KERNEL_NS;
    uint64_t ns = gain->ns + (uint64_t)((double)count * each_ns);
    double share = gain->ns ? gain->share * (double)ns / (double)gain->ns : 0;
    gain->share = share < 1 ? share : 1;
    gain->ns = ns;
}

static const struct gpu_account *account_of_group(const struct run *run,
                                                  const struct grid_group *group)
{
    return group ? run->account.gpus[group->configuration->key.kernel->key.gpu->ordinal] : NULL;
}

uint64_t take_gain(const struct run *run, struct grid_group *group, double loss)
{
    const struct gpu_account *gpu = account_of_group(run, group);
    double ns = grid_group_believed_ns(run, group) -
                SHORTEST_KERNEL_NS * (double)grid_group_timed_runs(group);
    if (ns <= 0 || !gpu)
        return 0;
    struct totals totals = totals_of_gpu(gpu);
    double all_ns = (double)longer(gpu->kernel_ns + gpu->graph_ns, (uint64_t)ns + 1);
    ns *= group->unclaimed * loss;
    group->unclaimed *= 1 - loss;
    return scaled(gain_from_kernels(&totals, ns, all_ns, backlog_share_of(gpu, group)),
                  gpu->weight);
}

struct verdict weigh_kernels(const struct linter *linter, const struct grid_group *group,
                             uint64_t gain_ns, uint64_t lasted_ns, bool are_a_librarys)
{
    const struct gpu_account *gpu = account_of_group(&linter->run, group);
    struct judge judge = linter->judge;
    judge.totals = gpu ? totals_of_gpu(gpu) : (struct totals){0};
    if (are_a_librarys)
        judge.totals.idle[IDLE_ASLEEP] = 0;
    return judge_model(&judge, gain_ns, lasted_ns);
}

void weigh_library_kernels(const struct linter *linter, struct finding *finding,
                           const struct grid_group *group, uint64_t gain_ns, uint64_t lasted_ns)
{
    struct verdict verdict = weigh_kernels(linter, group, gain_ns, lasted_ns, true);
    finding->gain = verdict.gain;
    if (!is_notable_gain(&linter->judge, gain_ns) || verdict.severity < SEVERITY_WARNING ||
        !(linter->is_over || lasted_ns >= LASTING_NS))
        finding->severity = linter->is_over && verdict.severity ? SEVERITY_NOTE : SEVERITY_NONE;
}
