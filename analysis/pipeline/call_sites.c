#include "analysis/pipeline/call_sites.h"

#include <inttypes.h>

#include "analysis/pipeline/busy_time.h"
#include "analysis/pipeline/gains.h"
#include "analysis/rules/site_stats.h"
#include "analysis/run/call_names.h"
#include "analysis/run/kernels/owners.h"
#include "analysis/run/loops/copies.h"
#include "analysis/run/loops/setups.h"

void watch_wait_into(struct site_stats **newest, const struct linter *linter,
                     const struct event *event, unsigned thread, const struct last_copy *copy)
{
    const struct run *run = &linter->run;
    bool awaits = awaits_copy(copy, event);
    if (is_setup_call(event) || is_tiny_copy_wait(run, event, thread))
        return;
    for (const struct rule *const *rule = linter->site_rules; *rule; rule++)
        check_of(*rule, AT_site)
            ->watch(&(struct wait_case){run, event, thread, awaits ? copy : NULL, *rule, newest});
}

void watch_wait(struct linter *linter, const struct event *event, unsigned thread)
{
    watch_wait_into(&linter->newest_stats, linter, event, thread,
                    &linter->run.last_copies[thread % TRACKED_THREADS]);
}

/* The catalog keeps each string once, so pointers can be compared. */
static bool look_alike(const struct place *a, const struct place *b)
{
    return a->python_file == b->python_file &&
           (a->python_file ? a->python_line == b->python_line
                           : a->frames[0].library == b->frames[0].library);
}

static int next_site_number(const struct findings *findings, const struct finding *finding)
{
    int last = 0;
    for (const struct table_row *row = findings->rows; row; row = row->hh.next) {
        const struct subject *other = &row->finding.subject;
        if (row->finding.rule == finding->rule && row->finding.severity == finding->severity &&
            other->site_number > last &&
            look_alike(&other->site->place, &finding->subject.site->place))
            last = other->site_number;
    }
    return last + 1;
}

/* Findings on one line share its idle time by how long their calls blocked. */
static struct verdict weigh_site(const struct linter *linter, const struct site_stats *stats,
                                 double loss)
{
    const struct claim *claim = stats->site->claims[CLAIM_WAIT];
    const struct line_account *line = account_of_claim(&linter->run, claim);
    uint64_t blocked_ns = line->tally.blocked_ns;
    double part =
        share_of(shorter(stats->blocked_ns, between(line->shared_out, blocked_ns)), blocked_ns);
    /* While the GPU waits for other ranks, no overlap would get the host further. */
    const struct totals *totals = &linter->judge.totals;
    loss *= 1 - share_of(totals->busy[BUSY_COMMUNICATION], totals->busy_ns);
    return weigh_line(linter, claim, line, (struct stake){part, part * loss});
}

static void share_out(const struct account *account, const struct site_stats *stats)
{
    const struct claim *claim = stats->site->claims[CLAIM_WAIT];
    if (claim && claim->subject < account->line_limit && account->lines[claim->subject])
        account->lines[claim->subject]->shared_out += stats->blocked_ns;
}

static bool is_too_seldom(const struct linter *linter, const struct site_case *site)
{
    uint64_t limit = (uint64_t)SHARED_THRESHOLD(linter->options.thresholds, LAUNCHES_PER_SYNC);
    return limit && launches_between(site) >= limit;
}

/* The words come from the loop, and the rule's model of overlap may pick another. */
static bool finds(const struct linter *linter, const struct site_stats *stats,
                  struct finding *finding)
{
    struct site_case site = {&linter->run, stats, weigh_site(linter, stats, 0).loop};
    if (!RULE_FINDS(&linter->options, stats->rule, site, &site, finding))
        return false;
    struct verdict verdict = weigh_site(linter, stats, finding->loss);
    verdict.gain.is_bound |= finding->gain.is_bound;
    finding->gain = verdict.gain;
    if (verdict.severity < SEVERITY_WARNING || is_too_seldom(linter, &site))
        finding->severity =
            verdict.severity || !stats->rule->needs_gain ? SEVERITY_NOTE : SEVERITY_NONE;
    share_out(&linter->run.account, stats);
    return true;
}

static void add_next_wait(struct finding *finding, const struct run *run, const struct claim *claim)
{
    const struct line_account *line = account_of_claim(run, claim);
    if (line->tally.past_next_ns * 2 <= whole_loop_of(line).loss.ns)
        return;
    const struct place *next = &claim->next_wait->place;
    size_t length = strlen(finding->fix);
    struct text fix = text_in(finding->fix + length, sizeof(finding->fix) - length);
    if (next->wait_switch)
        text_addf(&fix, "; also %s, or the host will wait there instead", next->wait_switch);
    else if (next->python_file)
        text_addf(&fix, "; do the same at %s:%d, or the host will wait there instead",
                  base_name(next->python_file), next->python_line);
    else
        text_addf(&fix, "; do the same for the %s after it, or the host will wait there instead",
                  call_as_written(next).s);
}

static void add_switch(struct finding *finding, const struct place *place)
{
    size_t length = strlen(finding->facts);
    struct text facts = text_in(finding->facts + length, sizeof(finding->facts) - length);
    if (place->within)
        text_addf(&facts, "; the call is made in %s", place->within);
    if (place->wait_switch) {
        struct text fix = TEXT_IN(finding->fix);
        text_add(&fix, place->wait_switch);
    }
}

static void judge(struct linter *linter, const struct site_stats *stats)
{
    const struct place *place = &stats->site->place;
    struct finding finding;
    if (!finds(linter, stats, &finding))
        return;
    enum debug_mode mode = debug_mode_at(linter, stats->site);
    if (mode) {
        linter->debug_idle_ns[mode] += finding.gain.ns;
        return;
    }
    add_switch(&finding, place);
    add_next_wait(&finding, &linter->run, stats->site->claims[CLAIM_WAIT]);
    finding_apply_owner(&finding, !place_is_the_users(place));
    struct text cost = TEXT_IN(finding.cost);
    add_blocked_calls(&cost, stats->calls, call_as_written(place).s, stats->blocked_ns);
    finding.subject.site = stats->site;
    finding.count = stats->calls;
    finding.time_ns = stats->blocked_ns;
    struct table_row *row = findings_row(&linter->findings, &finding, stats->site, true);
    if (!row)
        return;
    finding.subject.site_number = finding.severity > row->finding.severity
                                      ? next_site_number(&linter->findings, &finding)
                                      : row->finding.subject.site_number;
    (linter->is_over ? findings_conclude : findings_restate)(&linter->findings, row, &finding);
}

void judge_call_sites(struct linter *linter)
{
    memset(linter->debug_idle_ns, 0, sizeof(linter->debug_idle_ns));
    for (const struct site_stats *stats = linter->newest_stats; stats; stats = stats->older)
        if (stats->returns && stats->returns >= linter->judge.repeats)
            judge(linter, stats);
}
