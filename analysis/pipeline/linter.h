/* All that is known of a running process: its state, and what the rules have found in it. */
#pragma once

#include "analysis/findings/table.h"
#include "analysis/pipeline/recording.h"
#include "analysis/pipeline/suppressions.h"
#include "analysis/rules/list.h"
#include "analysis/run/kernels/backlog.h"

struct linter {
    struct run run;
    struct rule_options options;
    struct findings findings;
    struct suppressions suppressions;
    const struct grid_group *last_checked; /* by the launch rules */
    struct site_stats *newest_stats;
    const struct rule *site_rules[RULE_COUNT + 1]; /* which see every wait; it ends with NULL */
    struct recording *recording;                   /* NULL unless one is being made */
    struct span *span; /* NULL unless the program has begun one; see span.h */

    /* Of the latest judgement. */
    uint64_t now;
    struct judge judge;
    uint64_t debug_idle_ns[DEBUG_MODES]; /* that each one's waits and host code cause */
    bool is_over;         /* the process is exiting, and waiting will bring nothing more */
    bool awaits_recovery; /* from a lack of memory, so time alone will change a finding */
    int exit_status;      /* with which it does so */
};

static inline uint64_t linter_gap(const struct linter *linter, enum gap gap)
{
    if (gap >= GAP_DROPPED_NOTES && gap <= GAP_DROPPED_ERRORS)
        return linter->findings.dropped[SEVERITY_NOTE + gap - GAP_DROPPED_NOTES];
    /* Each stack is one of many samples, so the loss of a few hides nothing. */
    if (gap == GAP_STACKS_DROPPED && linter->run.gaps[gap] * 100 <= linter->run.watch.stacks_read)
        return 0;
    return gap == GAP_STREAMS_FULL ? linter->run.streams.untracked : linter->run.gaps[gap];
}

/* Call once the account and the estimates are up to date. */
static inline void linter_seat_judge(struct linter *linter)
{
    const struct thresholds *thresholds = linter->options.thresholds;
    backlog_refresh(&linter->run);
    linter->judge = (struct judge){SHARED_THRESHOLD(thresholds, GAIN) / 100.0,
                                   (uint64_t)SHARED_THRESHOLD(thresholds, REPEATS), linter->is_over,
                                   run_progress(&linter->run), totals_of_run(&linter->run.account)};
    /* A graph is copied when it is made, and not in the loop that launches it. */
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        linter->judge.probes_ns += probe == PROBE_STAMPS ? 0 : linter->run.probe_ns[probe];
}
