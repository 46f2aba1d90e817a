#include "analysis/pipeline/roles.h"

#include "analysis/pipeline/gains.h"
#include "analysis/run/kernels/estimates.h"
#include "analysis/time/account.h"

/* The same kernels in the user's own build are not the library's choice. */
static enum kernel_role role_of(const struct grid_group *group)
{
    const struct site *site = group->configuration->site;
    enum kernel_role role = group->configuration->key.kernel->role;
    if (!site || !site->is_in_library)
        return ROLE_UNKNOWN;
    if ((role == ROLE_FP32_PRODUCT || role == ROLE_TF32_PRODUCT) &&
        is_called_for_cudnn(&site->place))
        return role == ROLE_FP32_PRODUCT ? ROLE_FP32_CONVOLUTION : ROLE_TENSOR_CONVOLUTION;
    return role;
}

static double ns_of(const struct run *run, const struct grid_group *group)
{
    double ns = grid_group_believed_ns(run, group);
    return ns > 0 ? ns : 0;
}

/* A backward pass runs on a thread with no Python line. */
static bool is_better_example(const struct run *run, const struct grid_group *group,
                              const struct grid_group *other)
{
    bool has_line = group->configuration->site->place.python_file;
    if (!other || has_line != (other->configuration->site->place.python_file != NULL))
        return !other || has_line;
    return ns_of(run, group) > ns_of(run, other);
}

struct objection {
    uint64_t gain_ns, launches, first_at, last_at;
    double ns;
};

static struct objection object(struct run *run, const struct rule *rule, struct roles_case *roles)
{
    struct objection all = {.first_at = UINT64_MAX};
    roles->example = NULL;
    for (struct grid_group *group = run->groups; group; group = group->newer) {
        double loss =
            role_of(group) && group->runs
                ? check_of(rule, AT_roles)
                      ->loss(roles, role_of(group), group->configuration->key.kernel->key.gpu)
                : 0;
        if (loss <= 0)
            continue;
        all.gain_ns += take_gain(run, group, loss);
        all.ns += ns_of(run, group);
        all.launches += group->runs;
        all.first_at = shorter(all.first_at, group->first_at);
        all.last_at = longer(all.last_at, group->last_at);
        roles->example = is_better_example(run, group, roles->example) ? group : roles->example;
    }
    roles->role = roles->example ? role_of(roles->example) : ROLE_UNKNOWN;
    return all;
}

static void judge(struct linter *linter, const struct rule *rule, struct roles_case *roles)
{
    struct objection all = object(&linter->run, rule, roles);
    struct finding finding;
    if (!all.gain_ns || !RULE_FINDS(&linter->options, rule, roles, roles, &finding))
        return;
    weigh_library_kernels(linter, &finding, roles->example, all.gain_ns,
                          all.last_at - all.first_at);
    finding.subject.site = roles->example->configuration->site;
    finding.count = all.launches;
    finding.time_ns = (uint64_t)all.ns;
    struct table_row *row = findings_row(&linter->findings, &finding, NULL, true);
    if (row)
        findings_restate(&linter->findings, row, &finding);
}

void judge_roles(struct linter *linter)
{
    struct roles_case roles = {&linter->run};
    for (const struct grid_group *group = linter->run.groups; group; group = group->newer)
        roles.ns[role_of(group)] += ns_of(&linter->run, group);
    FOR_EACH_RULE (rule)
        if (check_of(rule, AT_roles) && !linter->options.disabled[rule_number(rule)])
            judge(linter, rule, &roles);
}
