#include "analysis/pipeline/launches.h"

#include <stdlib.h>

#include "analysis/pipeline/busy_time.h"
#include "analysis/pipeline/gains.h"
#include "analysis/pipeline/roles.h"
#include "analysis/rules/launch_case.h"
#include "analysis/run/kernels/estimates.h"

/* Long enough for an autotuner to move on from a trial. */
#define TRIAL_NS UINT64_C(500000000)

enum {
    LAUNCHES_AFTER_TRIAL = 10
};

/* Over the groups that are as grave as the finding's proposal. */
struct evidence {
    uint64_t runs, first_at, last_at, uses_then, timed_launches;
    double kernel_ns;
    double sure_ns;
    const struct grid_group *example;
};

static void propose(struct linter *linter, struct grid_group *group, const struct finding *finding)
{
    struct launch_evidence *one = malloc(sizeof(*one));
    struct table_row *row =
        one ? findings_row(&linter->findings, finding, finding->subject.kernel->key.symbol, false)
            : NULL;
    if (!row) {
        free(one);
        return;
    }
    *one = (struct launch_evidence){row->launches, group, finding->severity, finding->loss};
    row->launches = one;
    row->finding.count += group->runs;
    row->described = finding->severity > row->proposed ? group : row->described;
    findings_propose(&linter->findings, row, finding);
}

static bool finds(const struct linter *linter, const struct rule *rule,
                  const struct grid_group *group, struct finding *finding)
{
    const struct configuration *configuration = group->configuration;
    const struct launch_config *config = &configuration->key.config;
    struct launch_case launch = launch_case_of(&configuration->fit, group->blocks);
    launch.is_triton =
        configuration->site && is_triton_kernel(configuration->key.kernel->key.symbol->bytes,
                                                configuration->site->place.frames[0].library);
    if (!RULE_FINDS(&linter->options, rule, launch, &launch, finding))
        return false;
    finding->subject = (struct subject){configuration->key.kernel, .grid = group->grid,
                                        config->block, config->dynamic_shared, configuration->site};
    return true;
}

/* Its kernel has not been launched without it for much longer than was usual. */
static bool is_in_use(const struct grid_group *group)
{
    uint64_t usual_gap = (group->uses_then - group->uses_before) / group->runs;
    uint64_t since = group->configuration->key.kernel->key.symbol->uses - group->uses_then;
    return since < LAUNCHES_AFTER_TRIAL * usual_gap;
}

static bool is_better_example(const struct grid_group *group, const struct grid_group *other)
{
    return is_in_use(group) == is_in_use(other) ? group->runs >= other->runs : is_in_use(group);
}

static void add_runs(struct evidence *evidence, const struct grid_group *group)
{
    if (!evidence->example || is_better_example(group, evidence->example))
        evidence->example = group;
    if (!evidence->runs || group->first_at < evidence->first_at)
        evidence->first_at = group->first_at;
    evidence->last_at = group->last_at > evidence->last_at ? group->last_at : evidence->last_at;
    evidence->uses_then =
        group->uses_then > evidence->uses_then ? group->uses_then : evidence->uses_then;
    evidence->runs += group->runs;
}

/* Also brings the finding's count and times up to date. */
static struct evidence add_up(const struct run *run, struct table_row *row)
{
    struct finding *finding = &row->finding;
    struct evidence evidence = {0};
    finding->count = finding->time_ns = 0;
    for (const struct launch_evidence *one = row->launches; one; one = one->next) {
        const struct grid_group *group = one->group;
        finding->count += group->runs;
        if (one->severity < row->proposed || !group->runs)
            continue;
        add_runs(&evidence, group);
        double ns = grid_group_believed_ns(run, group);
        if (ns < 0)
            continue;
        evidence.timed_launches += grid_group_timed_runs(group);
        evidence.kernel_ns += ns;
        evidence.sure_ns += grid_group_sure_ns(group, ns);
        finding->time_ns += (uint64_t)(ns * one->loss);
    }
    return evidence;
}

/* The time that a warning quotes is that of the grid which it shows. */
static uint64_t launch_ns_of(const struct run *run, const struct grid_group *group)
{
    double ns = group && group->timings.count ? grid_group_believed_ns(run, group) : -1;
    return ns > 0 ? (uint64_t)(ns / (double)grid_group_timed_runs(group)) : 0;
}

static struct gain gain_of(const struct linter *linter, const struct table_row *row,
                           const struct evidence *evidence)
{
    uint64_t ns = 0;
    for (const struct launch_evidence *one = row->launches; one; one = one->next)
        if (one->severity >= row->proposed)
            ns += take_gain(&linter->run, one->group, one->loss);
    return weigh_kernels(linter, evidence->example, ns, evidence->last_at - evidence->first_at,
                         row->finding.subject.kernel->owner)
        .gain;
}

/* The kernel has gone on with other configurations, for longer than it used this one. */
static bool was_a_trial(const struct kernel *kernel, const struct evidence *evidence)
{
    uint64_t since = kernel->key.symbol->uses - evidence->uses_then;
    return since >= LAUNCHES_AFTER_TRIAL && since >= evidence->runs;
}

static bool holds_share(const struct run *run, const struct evidence *evidence, int share)
{
    return evidence->kernel_ns * 100 >= run->gpu_ns * share;
}

/* Idle SMs cost only while a kernel is long, and only if other streams do not fill them. */
static bool idles_the_gpu(const struct linter *linter, const struct finding *finding,
                          const struct evidence *evidence)
{
    double least_ns = 1e3 * SHARED_THRESHOLD(linter->options.thresholds, SHORT_KERNEL_US);
    return evidence->timed_launches && !finding->subject.kernel->on_several_streams &&
           evidence->sure_ns >= least_ns * (double)evidence->timed_launches;
}

/* The caller can give a library a larger problem. NCCL, though, keeps to a few SMs on purpose. */
static bool caller_can_act(const struct linter *linter, const struct table_row *row,
                           const struct evidence *evidence)
{
    const struct finding *finding = &row->finding;
    return finding->concern == CONCERN_IDLE_GPU && row->proposed == SEVERITY_WARNING &&
           idles_the_gpu(linter, finding, evidence) &&
           holds_share(&linter->run, evidence,
                       SHARED_THRESHOLD(linter->options.thresholds, VENDOR_SHARE)) &&
           shares_can_be_given(linter->run.gaps[GAP_UNTIMED], linter->run.launches) &&
           !is_collective(finding->subject.kernel);
}

/* Whether its fix would help at all, and is the user's to make. */
static bool can_be_fixed(const struct linter *linter, const struct table_row *row,
                         const struct evidence *evidence)
{
    const struct finding *finding = &row->finding;
    if (was_a_trial(finding->subject.kernel, evidence) && finding->severity < SEVERITY_WARNING)
        return false;
    if (finding->subject.kernel->has_hung)
        return false;
    if (finding->subject.kernel->owner)
        return caller_can_act(linter, row, evidence);
    if (finding->concern == CONCERN_SERIAL)
        return idles_the_gpu(linter, finding, evidence);
    return row->proposed == SEVERITY_WARNING &&
           (finding->concern != CONCERN_IDLE_GPU || idles_the_gpu(linter, finding, evidence));
}

static bool deserves_warning(const struct linter *linter, const struct finding *finding,
                             const struct evidence *evidence)
{
    if (finding->concern == CONCERN_SHAPE)
        return linter->is_over || (evidence->runs && linter->now >= evidence->first_at + TRIAL_NS);
    if (!linter->is_over && evidence->last_at - evidence->first_at < LASTING_NS &&
        finding->time_ns < LASTING_NS)
        return false;
    return evidence->timed_launches && is_enough_gain(&linter->judge, finding->gain.share) &&
           holds_share(&linter->run, evidence, SHARED_THRESHOLD(linter->options.thresholds, SHARE));
}

static void word_as_warning(struct finding *finding)
{
    if (finding->rule->reword_as_warning)
        finding->rule->reword_as_warning(finding);
}

static void describe(struct linter *linter, struct table_row *row, const struct grid_group *group)
{
    struct finding finding;
    if (!finds(linter, row->finding.rule, group, &finding))
        return;

    findings_reword(&linter->findings, row, &finding, SEVERITY_NOTE);
    row->described = group;
    if (row->finding.severity == SEVERITY_WARNING)
        word_as_warning(&row->finding);
}

/* An autotuner that compiles between its trials is slow enough to get a warning for one. */
static bool is_withdrawn(const struct finding *finding, const struct evidence *evidence)
{
    return was_a_trial(finding->subject.kernel, evidence) &&
           evidence->last_at - evidence->first_at < LASTING_NS && finding->time_ns < LASTING_NS;
}

static void judge(struct linter *linter, struct table_row *row)
{
    struct finding *finding = &row->finding;
    struct evidence evidence = add_up(&linter->run, row);
    if (finding->severity == SEVERITY_WARNING && is_withdrawn(finding, &evidence)) {
        finding->severity = SEVERITY_NOTE;
        row->described = NULL;
    }
    if (evidence.example && evidence.example != row->described)
        describe(linter, row, evidence.example);
    bool has_fix = can_be_fixed(linter, row, &evidence);
    finding->launch_ns = launch_ns_of(&linter->run, row->described);
    finding->gain = has_fix ? gain_of(linter, row, &evidence) : (struct gain){0};
    finding->gain.first_at = evidence.first_at;
    finding->gain.last_at = evidence.last_at;
    if (finding->severity == SEVERITY_NOTE && has_fix &&
        deserves_warning(linter, finding, &evidence)) {
        word_as_warning(finding);
        findings_promote(&linter->findings, row);
    }
}

/* A finding about how code was built is about all the kernels of one image. */
static void weigh_build(struct run *run, struct table_row *row)
{
    struct finding *finding = &row->finding;
    finding->gain = (struct gain){.is_bound = true};
    for (struct grid_group *group = run->groups; group; group = group->newer)
        if (group->configuration->key.kernel->image == row->key.about)
            finding->gain.ns += take_gain(run, group, finding->loss);
}

void check_new_launches(struct linter *linter)
{
    struct grid_group *group =
        linter->last_checked ? linter->last_checked->newer : linter->run.groups;
    struct finding finding;
    for (; group; group = group->newer) {
        FOR_EACH_RULE (rule)
            if (finds(linter, rule, group, &finding))
                propose(linter, group, &finding);
        linter->last_checked = group;
    }
}

void judge_launches(struct linter *linter)
{
    check_new_launches(linter);
    for (struct grid_group *group = linter->run.groups; group; group = group->newer)
        group->unclaimed = 1;
    judge_busy_time(linter, false);
    judge_roles(linter);
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        if (row->launches)
            judge(linter, row);
        else if (check_of(row->finding.rule, AT_build) && row->finding.loss > 0 &&
                 row->finding.severity == SEVERITY_WARNING)
            weigh_build(&linter->run, row);
    }
}
