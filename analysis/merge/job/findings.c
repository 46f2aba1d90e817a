#include "analysis/merge/job/findings.h"

#include "analysis/merge/job/cases.h"
#include "analysis/merge/job/gaps.h"
#include "analysis/merge/job/identity.h"
#include "analysis/merge/ranges.h"
#include "analysis/report/fields.h"
#include "analysis/rules/lateness.h"

/* Between the two passes, a straggler's row holds the gain that it takes from another. */
#define TAKES_NS "takes_ns"

static bool is_about_job(const json_t *finding)
{
    return member_rule(finding) && check_of(member_rule(finding), AT_job);
}

/* A report that was merged before has the answer of that time, which stands only if it must. */
static void drop_old_findings(json_t *report, const struct jobs *jobs)
{
    json_t *findings = member_array(report, NAME(findings));
    for (size_t i = json_array_size(findings); i--;) {
        const json_t *finding = json_array_get(findings, i);
        if (is_about_job(finding) &&
            communication_of(jobs, ranges_get(json_object_get(finding, NAME(processes)), 0).first))
            json_array_remove(findings, i);
    }
}

static json_t *processes_in(const struct job_case *job, size_t count)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < count; i++)
        ranges_add(ranges, (struct range){job->ranks[i].process, job->ranks[i].process});
    ranges_tidy(ranges);
    return ranges;
}

static void ask_rule(json_t *report, struct job_case *job, const struct rule *rule)
{
    static const struct rule_options all_on;
    struct finding finding;
    job_place place = NULL;
    job->place = &place;
    bool finds = RULE_FINDS(&all_on, rule, job, job, &finding);
    job->place = NULL;
    if (!finds)
        return;
    bool is_straggler = rule == rules[RULE_NUMBER_straggler];
    finding.time_ns = finding.gain.ns;
    json_t *row = row_of_finding(&finding);
    json_object_set_new(row, NAME(processes),
                        processes_in(job, is_straggler ? job->lateness.count : job->count));
    json_object_set_new(row, NAME(site), json_deep_copy(place));
    if (is_straggler) {
        set_int(row, TAKES_NS, (int64_t)job->lateness.own_ns);
        json_object_set_new(row, NAME(moves), json_boolean(is_moving(&job->lateness)));
    }
    json_array_append_new(member_array(report, NAME(findings)), row);
}

static void set_waiting(json_t *communication, double share)
{
    uint64_t exposed_ns = member_count(communication, NAME(exposed_ns));
    set_int(communication, NAME(waiting_ns),
            (int64_t)shorter(scaled(exposed_ns, share), exposed_ns));
}

static void note_waiting(const struct jobs *jobs, const struct job_case *job)
{
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->count; rank++)
        if (!rank->is_untimed && job->has_transfer_times)
            set_waiting(communication_of(jobs, rank->process),
                        1 - share_of(job->transfer_ns, rank->exposed_ns));
}

static void judge_job(json_t *report, const struct jobs *jobs, const struct job *members,
                      const json_t *collectives)
{
    struct job_case job = case_of_job(jobs, members, collectives);
    if (job.count > 1) {
        lateness_find(&job);
        note_waiting(jobs, &job);
        if (job.is_in_doubt)
            note_job_gap(report, JOB_GAP_SHARED_GPU);
        FOR_EACH_RULE (rule)
            if (check_of(rule, AT_job) &&
                !is_disabled_in(communication_of(jobs, job.ranks->process), rule))
                ask_rule(report, &job, rule);
    } else if (communicates(json_array_get(jobs->processes, members->members.items[0]))) {
        note_job_gap(report, JOB_GAP_LONE_RANK);
    }
    case_free(&job);
}

/* The last list has those of no known communicator, which serve for each job that has none. */
static json_t *collectives_by_job(const json_t *report, const struct jobs *jobs)
{
    json_t *lists = json_array();
    for (int i = 0; i <= jobs->list.count; i++)
        json_array_append_new(lists, json_array());
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(collectives)), i, row) {
        const struct circle *circle = circle_with_id(jobs, member_count(row, NAME(communicator)));
        json_array_append(json_array_get(lists, circle ? circle->job : (size_t)jobs->list.count),
                          row);
    }
    return lists;
}

static bool hangs(const struct job *job, const bool *stuck)
{
    for (int i = 0; i < job->members.count; i++)
        if (stuck[job->members.items[i]])
            return true;
    return false;
}

void add_job_findings(json_t *report, const struct jobs *jobs, const bool *stuck)
{
    drop_old_findings(report, jobs);
    drop_job_gaps(report);
    json_t *lists = collectives_by_job(report, jobs);
    for (int i = 0; i < jobs->list.count; i++) {
        const struct job *job = &jobs->list.items[i];
        if (!hangs(job, stuck))
            judge_job(report, jobs, job,
                      json_array_get(lists, (size_t)(job->circles.count ? i : jobs->list.count)));
    }
    json_decref(lists);
}

static uint64_t count_shared(const json_t *finding, const json_t *other)
{
    const json_t *a = json_object_get(finding, NAME(processes));
    const json_t *b = json_object_get(other, NAME(processes));
    uint64_t count = 0;
    for (size_t i = 0, k = 0; i < json_array_size(a) && k < json_array_size(b);) {
        struct range first = ranges_get(a, i);
        struct range second = ranges_get(b, k);
        count += between(longer(first.first, second.first), shorter(first.last, second.last) + 1);
        *(first.last < second.last ? &i : &k) += 1;
    }
    return count;
}

static bool has_same(const json_t *a, const json_t *b, const char *key)
{
    return member_known(a, key) && json_equal(json_object_get(a, key), json_object_get(b, key));
}

bool names_late_ranks(const json_t *finding)
{
    return json_is_false(json_object_get(finding, NAME(moves)));
}

static bool has_same_place(const json_t *a, const json_t *b)
{
    return has_same(json_object_get(a, NAME(site)), json_object_get(b, NAME(site)), NAME(place));
}

static bool is_only_of(const json_t *finding, const json_t *straggler)
{
    return count_shared(finding, straggler) ==
           ranges_count(json_object_get(finding, NAME(processes)));
}

/* It is about a late rank's idle time: at the straggler's line, for its cause, or in no other rank.
 */
static bool overlaps(const json_t *finding, const json_t *straggler)
{
    const struct rule *rule = member_rule(finding);
    return rule && (check_of(rule, AT_idle) || check_of(rule, AT_site)) &&
           count_shared(finding, straggler) &&
           (has_same_place(finding, straggler) || has_same(finding, straggler, NAME(cause)) ||
            (is_only_of(finding, straggler) && names_late_ranks(straggler)));
}

/* A wait just before a pause has the first part of that pause's idle time. */
static bool may_hold_pauses(const json_t *finding, const json_t *straggler)
{
    const struct rule *rule = member_rule(finding);
    return rule && check_of(rule, AT_site) && !names_late_ranks(straggler) &&
           count_shared(finding, straggler);
}

static int most_gain_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(gain_ns)), member_count(a, NAME(gain_ns)));
}

/*
 * It stays a warning if other ranks have it too, since mending the late one does not mend those.
 * Returns how much it took.
 */
static uint64_t take_gain(json_t *finding, const json_t *straggler, uint64_t most_ns)
{
    uint64_t gain_ns = member_count(finding, NAME(gain_ns));
    uint64_t left_ns = between(most_ns, gain_ns);
    set_int(finding, NAME(gain_ns), (int64_t)left_ns);
    json_object_set_new(
        finding, NAME(gain_share),
        json_real(member_fraction(finding, NAME(gain_share)) * share_of(left_ns, gain_ns)));
    if (is_only_of(finding, straggler) && left_ns * 2 <= gain_ns)
        set_string(finding, NAME(severity), severity_name(SEVERITY_NOTE));
    set_string(finding, NAME(counted_in), member_string(straggler, NAME(rule)));
    return gain_ns - left_ns;
}

static void take_words(json_t *straggler, const json_t *own)
{
    if (!member_known(straggler, NAME(site)))
        json_object_set_new(straggler, NAME(site),
                            json_deep_copy(json_object_get(own, NAME(site))));
    if (names_late_ranks(straggler) &&
        (has_same_place(own, straggler) || has_same(own, straggler, NAME(cause))))
        set_string(straggler, NAME(fix), member_string(own, NAME(fix)));
}

/* In a report that was merged before, the gains have been taken already. */
static void settle(json_t *straggler, const json_t *findings, uint64_t taken_ns)
{
    json_t *own = json_array();
    json_t *taken = json_array();
    json_t *waits = json_array();
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding) {
        bool is_own = overlaps(finding, straggler);
        if (is_own || may_hold_pauses(finding, straggler))
            json_array_append(member_known(finding, NAME(counted_in)) ? taken
                              : is_own                                ? own
                                                                      : waits,
                              finding);
    }
    array_sort(own, most_gain_first);
    array_sort(waits, most_gain_first);
    json_array_extend(own, waits);
    json_decref(waits);
    const json_t *first = json_array_get(json_array_size(taken) ? taken : own, 0);
    if (first)
        take_words(straggler, first);
    for (i = 0; i < json_array_size(own) && taken_ns && !json_array_size(taken); i++)
        taken_ns -= take_gain(json_array_get(own, i), straggler, taken_ns);
    json_decref(taken);
    json_decref(own);
}

void settle_job_findings(json_t *report)
{
    const json_t *findings = member_array(report, NAME(findings));
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding) {
        if (is_about_job(finding) && member_count(finding, TAKES_NS))
            settle(finding, findings, member_count(finding, TAKES_NS));
        json_object_del(finding, TAKES_NS);
    }
}
