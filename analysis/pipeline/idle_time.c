#include "analysis/pipeline/idle_time.h"

#include "analysis/pipeline/gains.h"
#include "analysis/run/busy/tensor_loop.h"
#include "analysis/run/stacks/times.h"

enum {
    CHIEF_PART = 4
};

/* Returns the severity of the gravest finding about that share of the line's loss. */
static enum severity judge_share(struct linter *linter, struct idle_case idle, double share)
{
    struct verdict verdict = weigh_line(linter, idle.claim, idle.line, (struct stake){share});
    const void *about =
        idle.is_tensor_loop ? (const void *)&idle.run->busy.tensor_loop : idle.claim;
    idle.loop = &verdict.loop;
    enum severity gravest = SEVERITY_NONE;
    struct finding finding;
    FOR_EACH_RULE (rule) {
        /* The words take a query of the stacks, which is wasted on a fault that gets no finding. */
        struct table_row *row =
            findings_row(&linter->findings, &(struct finding){rule}, about, true);
        if ((!row && !verdict.severity) ||
            !RULE_FINDS(&linter->options, rule, idle, &idle, &finding))
            continue;
        finding.severity =
            verdict.severity < finding.severity ? verdict.severity : finding.severity;
        verdict.gain.is_bound = finding.gain.is_bound;
        finding.gain = verdict.gain;
        finding.time_ns = verdict.gain.ns;
        if (idle.is_tensor_loop)
            add_removed_kernels(&finding.gain, finding.count, idle.run->busy.tensor_loop.kernel_ns);
        gravest = finding.severity > gravest ? finding.severity : gravest;
        /* A line has one finding, even if more polls change its cause. */
        row =
            findings_row(&linter->findings, &(struct finding){rule, finding.severity}, about, true);
        if (row)
            (linter->is_over ? findings_conclude : findings_restate)(&linter->findings, row,
                                                                     &finding);
    }
    return gravest;
}

/* Gives `debug-mode` the loss at anomaly detection's tracebacks. Returns the share that is left. */
static double without_tracebacks(struct linter *linter, const struct claim *claim,
                                 const struct line_account *line)
{
    if (!linter->run.busy.has_debug_mode[DEBUG_ANOMALIES] ||
        linter->options.disabled[RULE_NUMBER_debug_mode])
        return 1;
    struct stack_times times = stack_times_of(&linter->run, claim->subject);
    uint64_t ns = 0;
    FOR_EACH_STACK(row, &times)
    ns += row->stack->key.function->known->debug_mode == DEBUG_ANOMALIES ? row->total_ns : 0;
    double share = share_of(ns, times.ns);
    stack_times_free(&times);
    linter->debug_idle_ns[DEBUG_ANOMALIES] += scaled(whole_loop_of(line).loss.ns, share);
    /* The rest of such a pause would be named for the tracebacks, and may be short without them. */
    return claim->key.kind == CLAIM_STACK && share > 0.5 ? 0 : 1 - share;
}

/* A loop over tensors has a fix of its own, which removes its launches and their pauses. */
static enum severity judge(struct linter *linter, const struct claim *claim,
                           const struct line_account *line)
{
    struct idle_case idle = {&linter->run, claim, line, .is_over = linter->is_over};
    double left = without_tracebacks(linter, claim, line);
    if (claim->key.kind != CLAIM_LAUNCHES)
        return judge_share(linter, idle, left);
    if (weigh_line(linter, claim, line, (struct stake){1}).severity)
        tensor_loop_refresh(&linter->run);
    struct tensor_loop loop = linter->run.busy.tensor_loop;
    enum severity rest = judge_share(linter, idle, left * (1 - loop.share));
    idle.is_tensor_loop = true;
    return loop.line ? judge_share(linter, idle, left * loop.share) : rest;
}

static bool has_finding(struct linter *linter, const struct claim *claim)
{
    FOR_EACH_RULE (rule)
        if (check_of(rule, AT_idle) &&
            findings_row(&linter->findings, &(struct finding){rule}, claim, true))
            return true;
    return false;
}

static uint64_t loss_in_pool(const struct run *run, const struct claim *pool)
{
    uint64_t ns = 0;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next)
        ns += claim == pool || claim->pool == pool
                  ? whole_loop_of(account_of_claim(run, claim)).loss.ns
                  : 0;
    return ns;
}

/*
 * Of the lines with one cause, a chief one has a finding of its own, and the rest add up to one. A
 * line that may yet get its own stays out of that, so that the log does not tell of it twice.
 */
static void judge_or_pool(struct linter *linter, const struct claim *claim,
                          struct line_account *line)
{
    const struct judge *by = &linter->judge;
    struct verdict verdict = weigh_line(linter, claim, line, (struct stake){1});
    bool is_large = is_enough_gain(by, share_of(verdict.gain.ns, steady_ns(&by->totals))) ||
                    (verdict.severity && is_enough_gain(by, verdict.gain.share));
    bool is_chief =
        is_large && verdict.gain.ns * CHIEF_PART >= loss_in_pool(&linter->run, claim->pool);
    bool leads = claim->pool->leader == claim;
    if (!leads &&
        ((is_chief && verdict.severity == SEVERITY_WARNING) || has_finding(linter, claim)))
        judge(linter, claim, line);
    else if (leads || linter->is_over || !is_chief)
        line->pool = claim->pool->subject;
}

static void judge_pool(struct linter *linter, struct claim *pool)
{
    const struct run *run = &linter->run;
    struct line_account sum = *account_of_claim(run, pool);
    const struct claim *heaviest = NULL;
    uint64_t most_ns = 0;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next) {
        const struct line_account *line = account_of_claim(run, claim);
        if (line->pool != pool->subject)
            continue;
        add_losses(&sum, line);
        heaviest = whole_loop_of(line).loss.ns > most_ns ? claim : heaviest;
        most_ns = longer(most_ns, whole_loop_of(line).loss.ns);
    }
    if (judge(linter, pool, &sum) == SEVERITY_WARNING && !pool->leader && !linter->is_over)
        pool->leader = heaviest;
}

static bool is_a_pool(const struct claim *claim)
{
    return claim->key.kind == CLAIM_STACK && !claim->key.where;
}

void judge_idle_time(struct linter *linter)
{
    struct run *run = &linter->run;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next) {
        const struct line_account *line = account_of_claim(run, claim);
        if (claim->key.kind == CLAIM_WAIT || is_a_pool(claim) || !whole_loop_of(line).loss.ns)
            continue;
        if (claim->pool)
            judge_or_pool(linter, claim, run->account.lines[claim->subject]);
        else
            judge(linter, claim, line);
    }
    for (struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next)
        if (is_a_pool(claim))
            judge_pool(linter, claim);
}
