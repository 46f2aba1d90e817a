#include "analysis/pipeline/idle_time.h"

#include "analysis/pipeline/gains.h"

static void judge(struct linter *linter, const struct claim *claim)
{
    struct verdict verdict = weigh_claim(linter, claim, (struct stake){1});
    struct idle_case idle = {&linter->run, claim, account_of_claim(&linter->run, claim),
                             &verdict.loop, linter->is_over};
    struct finding finding;
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&linter->options, rule, idle, &idle, &finding))
            continue;
        finding.severity =
            verdict.severity < finding.severity ? verdict.severity : finding.severity;
        verdict.gain.is_bound = finding.gain.is_bound;
        finding.gain = verdict.gain;
        finding.time_ns = verdict.gain.ns;
        struct table_row *row = findings_row(&linter->findings, &finding, claim, true);
        if (row)
            (linter->is_over ? findings_conclude : findings_restate)(&linter->findings, row,
                                                                     &finding);
    }
}

void judge_idle_time(struct linter *linter)
{
    const struct run *run = &linter->run;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next)
        if (claim->key.kind != CLAIM_WAIT && whole_loop_of(account_of_claim(run, claim)).loss.ns)
            judge(linter, claim);
}
