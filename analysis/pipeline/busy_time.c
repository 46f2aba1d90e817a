#include "analysis/pipeline/busy_time.h"

#include "analysis/pipeline/gains.h"
#include "analysis/run/stacks/evidence.h"

/* Of the GPU's time. */
#define WORTH_A_NOTE 0.1

struct taking {
    uint64_t gain_ns, first_at, last_at;
    double ns, launches;
    const struct busy_part *example; /* the heaviest, of those with a line if any has one */
};

/* A use is some share of its group, of which other findings may have taken a part. */
static uint64_t take_part(const struct run *run, const struct busy_part *part)
{
    struct grid_group *group = part->group;
    double left_ns = grid_group_total_ns(group) * group->unclaimed;
    double lost_ns = part->ns * part->use->unclaimed * part->loss;
    part->use->unclaimed *= 1 - part->loss;
    return left_ns > 0 ? take_gain(run, group, lost_ns < left_ns ? lost_ns / left_ns : 1) : 0;
}

static struct taking take(const struct run *run, const struct busy_sum *sum)
{
    struct taking all = {.first_at = UINT64_MAX};
    FOR_EACH_PART (part, sum) {
        if (part->loss <= 0)
            continue;
        all.gain_ns += take_part(run, part);
        all.ns += part->ns;
        all.launches += part->launches;
        all.first_at = shorter(all.first_at, part->group->first_at);
        all.last_at = longer(all.last_at, part->group->last_at);
        if (!all.example || (part->use->line && !all.example->use->line))
            all.example = part;
    }
    return all;
}

/* Returns whether the rule objects. A check may set the gain to what it knows of idle time. */
static bool judge(struct linter *linter, const struct rule *rule, const struct busy_sum *sum)
{
    struct busy_case busy = {&linter->run, sum, linter->debug_idle_ns};
    struct finding finding;
    if (!RULE_FINDS(&linter->options, rule, busy, &busy, &finding))
        return false;
    struct taking all = take(&linter->run, sum);
    if (!all.example)
        return false;
    weigh_library_kernels(linter, &finding, all.example->group, all.gain_ns + finding.gain.ns,
                          all.last_at - all.first_at);
    /* While the host sets the pace the fix gains nothing, but it may once that is cured. */
    if (linter->is_over && !finding.severity && all.ns >= WORTH_A_NOTE * linter->run.gpu_ns)
        finding.severity = SEVERITY_NOTE;
    finding.gain.first_at = all.first_at;
    finding.gain.last_at = all.last_at;
    struct stack *line = all.example->use->line;
    finding.subject.site = line ? site_of_stack(line) : all.example->group->configuration->site;
    finding.count = (uint64_t)(all.launches + 0.5);
    finding.time_ns = (uint64_t)all.ns;
    const void *about = check_of(rule, AT_busy)->is_once ? NULL : (const void *)sum->parts->key;
    struct table_row *row = findings_row(&linter->findings, &finding, about, true);
    if (row)
        (linter->is_over ? findings_conclude : findings_restate)(&linter->findings, row, &finding);
    return true;
}

static void judge_rule(struct linter *linter, const struct rule *rule, const struct check *check)
{
    struct busy_parts parts = busy_parts_by(&linter->run, check->key_of);
    for (size_t i = 0; i < parts.sum_count; i++)
        if (judge(linter, rule, &parts.sums[i]) && check->is_once)
            break;
    busy_parts_free(&parts);
}

void judge_busy_time(struct linter *linter, bool late_rules)
{
    for (struct use *use = linter->run.busy.uses; use && !late_rules; use = use->hh.next)
        use->unclaimed = 1;
    FOR_EACH_RULE (rule) {
        const struct check *check = check_of(rule, AT_busy);
        if (check && check->is_late == late_rules && !linter->options.disabled[rule_number(rule)])
            judge_rule(linter, rule, check);
    }
}

enum debug_mode debug_mode_at(const struct linter *linter, const struct site *site)
{
    const struct place *place = &site->place;
    if (linter->options.disabled[RULE_NUMBER_debug_mode] || !place->within)
        return NO_DEBUG_MODE;
    enum debug_mode mode = strcmp(place->within, BACKWARD_PASS) == 0 ? DEBUG_ANOMALIES
                           : place->wait_switch && strcmp(place->wait_switch, OVERFLOWS_OFF) == 0
                               ? DEBUG_OVERFLOWS
                               : NO_DEBUG_MODE;
    return linter->run.busy.has_debug_mode[mode] ? mode : NO_DEBUG_MODE;
}
