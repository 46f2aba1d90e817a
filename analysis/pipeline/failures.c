#include "analysis/pipeline/failures.h"

#include <stdlib.h>

static uint64_t work_done(const struct run *run)
{
    return 1 + run_submissions(run) + run->allocations;
}

static void keep(struct linter *linter, struct table_row *row, const struct finding *finding,
                 struct failure *failure)
{
    bool is_call = failure->kind == FAILURE_CALL;
    findings_reword(&linter->findings, row, finding, is_call ? SEVERITY_NOTE : finding->severity);
    row->finding.count++;
    row->proposed = is_call ? finding->severity : SEVERITY_NONE;
    row->failed_after = is_call ? work_done(&linter->run) : 0;
    row->suppression_checked &= is_call;
    /* A report that is being written may have let go of the lock, but only between two rows. */
    free(row->details);
    row->finding.subject.details = row->details = failure->details;
    failure->details = NULL;
}

bool linter_add_failure(struct linter *linter, struct failure *failure, const void *about)
{
    bool is_first = false;
    struct finding finding;
    failure->run = &linter->run;
    linter->run.broken_captures += failure->kind == FAILURE_CAPTURE;
    if (failure->kind == FAILURE_HANG && failure->details && failure->details->suspect_count)
        failure->details->suspects->configuration->key.kernel->has_hung = true;
    FOR_EACH_RULE (rule) {
        if (!failure->details ||
            !RULE_FINDS(&linter->options, rule, check_failure, failure, &finding))
            continue;
        /* Only the helper may make room in a full table, and it makes none for a note. */
        enum severity severity = finding.severity;
        finding.severity = failure->kind == FAILURE_CALL ? SEVERITY_NOTE : severity;
        struct table_row *row = findings_row(&linter->findings, &finding, about, true);
        finding.severity = severity;
        is_first |= row && !row->finding.count;
        if (row)
            keep(linter, row, &finding, failure);
    }
    free(failure->details);
    return is_first;
}

void linter_end_hang(struct linter *linter, const void *about, uint64_t ns)
{
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        if (row->key.about != about || !row->details || row->finding.severity != SEVERITY_WARNING)
            continue;
        struct text cost = TEXT_IN(row->finding.cost);
        text_addf(&cost, "the stream went on after %s", word_duration(ns).s);
        row->finding.time_ns += ns;
        row->has_ended = row->finding.count == 1;
        linter->findings.news = true;
    }
}

void judge_failed_calls(struct linter *linter)
{
    for (struct table_row *row = linter->findings.rows; row && linter->is_over;
         row = row->hh.next) {
        if (row->failed_after != work_done(&linter->run) || row->proposed != SEVERITY_WARNING)
            continue;
        row->finding.rule->reword_as_warning(&row->finding);
        findings_promote(&linter->findings, row);
    }
}

void date_failures(struct linter *linter)
{
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        struct gain *gain = &row->finding.gain;
        if (!row->details && row->finding.severity != SEVERITY_ERROR)
            continue;
        gain->first_at = gain->first_at ? gain->first_at : linter->now;
        gain->last_at = row->dated_count != row->finding.count ? linter->now : gain->last_at;
        row->dated_count = row->finding.count;
    }
}
