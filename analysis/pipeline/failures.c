#include "analysis/pipeline/failures.h"

#include <stdlib.h>

#include "analysis/rules/failure_words.h"

/* A program that is still there after this long has not died of an allocation that failed. */
#define TIME_TO_DIE (3 * SECOND)

enum {
    /* The handlers of an exception may launch a little on the way out. */
    LAST_LAUNCHES = 100
};

/* Only an allocation of the memory that ran short shows that there is some again. */
static struct work_done work_done(const struct run *run, enum memory_home short_of)
{
    struct work_done done = {run_submissions(run)};
    for (enum memory_home home = 0; home < MEMORY_HOMES; home++)
        done.allocations += !short_of || home == short_of ? run->resources.allocations[home] : 0;
    return done;
}

static void keep(struct linter *linter, struct table_row *row, const struct finding *finding,
                 struct failure *failure)
{
    bool is_call = failure->kind == FAILURE_CALL;
    findings_reword(&linter->findings, row, finding, is_call ? SEVERITY_NOTE : finding->severity);
    /* A fault that a poll has met is told again as it surfaces, and is still one fault. */
    row->finding.count += failure->kind != FAILURE_FAULT || !row->finding.count;
    row->proposed = is_call ? finding->severity : SEVERITY_NONE;
    row->short_of = failure->shortage.home;
    row->failed_after = work_done(&linter->run, row->short_of);
    row->suppression_checked &= is_call;
    if (failure->kind == FAILURE_HANG) {
        row->hang_news = HANG_BEGAN;
        /* Nothing else will change while it lasts, so nothing else would get it into the report. */
        linter->findings.news = true;
    }
    /* A report that is being written may have let go of the lock, but only between two rows. */
    free(row->details);
    row->finding.subject.details = row->details = failure->details;
    failure->details = NULL;
}

bool linter_add_failure(struct linter *linter, struct failure *failure, const void *about)
{
    bool is_news = false;
    struct finding finding;
    failure->run = &linter->run;
    linter->run.broken_captures += failure->kind == FAILURE_CAPTURE;
    linter->run.has_lost_context |= failure->kind == FAILURE_FAULT;
    linter->run.resources.has_run_out |= failure->shortage.home == ON_THE_GPU;
    for (size_t i = 0;
         failure->kind == FAILURE_HANG && failure->details && i < failure->details->suspect_count;
         i++)
        failure->details->suspects[i].configuration->key.kernel->has_hung = true;
    FOR_EACH_RULE (rule) {
        if (!failure->details || !RULE_FINDS(&linter->options, rule, failure, failure, &finding))
            continue;
        /* Only the helper may make room in a full table. It makes none for a note, and errors have
         * their own. */
        enum severity severity = finding.severity;
        finding.severity =
            failure->kind == FAILURE_CALL && severity < SEVERITY_ERROR ? SEVERITY_NOTE : severity;
        struct table_row *row = findings_row(&linter->findings, &finding, about, true);
        finding.severity = severity;
        is_news |=
            row && (!row->finding.count || (failure->shortage.home && !row->finding.may_be_fatal));
        if (row)
            keep(linter, row, &finding, failure);
    }
    free(failure->details);
    return is_news;
}

void linter_end_hang(struct linter *linter, const void *about, uint64_t ns)
{
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        if (row->key.about != about || !row->details || row->finding.severity != SEVERITY_WARNING)
            continue;
        struct text cost = TEXT_IN(row->finding.cost);
        text_addf(&cost, HANG_HAS_ENDED "%s", word_duration(ns).s);
        row->finding.time_ns += ns;
        row->has_ended = row->finding.count == 1;
        row->hang_news = HANG_ENDED;
        linter->findings.news = true;
    }
}

static void make_graver(struct linter *linter, struct table_row *row, enum severity severity)
{
    linter->findings.news |= severity > row->finding.severity;
    row->finding.severity = severity;
    row->finding.rule->reword_as_warning(&row->finding);
}

/* A call that failed is a note, unless the program got no further. */
static void judge_failed_call(struct linter *linter, struct table_row *row)
{
    struct work_done done = work_done(&linter->run, row->short_of);
    uint64_t launches = done.launches - row->failed_after.launches;
    bool has_stopped =
        done.allocations == row->failed_after.allocations && launches < LAST_LAUNCHES;
    bool is_stopped_by_memory = has_stopped && row->proposed == SEVERITY_ERROR;
    bool may_be_fatal = is_stopped_by_memory && !linter->is_over &&
                        linter->now - row->finding.gain.last_at < TIME_TO_DIE;
    linter->findings.news |= may_be_fatal != row->finding.may_be_fatal;
    linter->awaits_recovery |= row->finding.may_be_fatal = may_be_fatal;
    if (linter->is_over && is_stopped_by_memory && linter->exit_status)
        make_graver(linter, row, SEVERITY_ERROR);
    else if (linter->is_over && has_stopped && !launches)
        make_graver(linter, row, SEVERITY_WARNING);
}

void judge_failed_calls(struct linter *linter)
{
    linter->awaits_recovery = false;
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next)
        if (check_of(row->finding.rule, AT_failure) && row->proposed >= SEVERITY_WARNING)
            judge_failed_call(linter, row);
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
