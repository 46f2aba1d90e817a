#include "analysis/fleet/branches.h"

#include <libgen.h>
#include <stdlib.h>

#include "analysis/fleet/value.h"

static bool is_disabled(const json_t *report)
{
    const json_t *rules = json_object_get(report, "disabled");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *name = json_string_value(json_array_get(rules, i));
        if (name && rule_named(name, strlen(name)) == RULE_DIVERGENT_BRANCH)
            return true;
    }
    return false;
}

static void copy_member(json_t *to, const char *name, const json_t *from, const char *key)
{
    if (member_known(from, key))
        json_object_set_new(to, name, json_deep_copy(json_object_get(from, key)));
}

static json_t *finding_of(const json_t *kernel, const struct launched_verdict *one)
{
    const struct verdict *verdict = &one->about.verdict;
    json_t *finding = json_pack("{ss ss}", "rule", rule_info(verdict->rule)->name, "severity",
                                severity_name(verdict->severity));
    double runs = member_real(kernel, "launches") + member_real(kernel, "graph_launches");
    double share = runs > (double)one->launches ? (double)one->launches / runs : 1;
    add_count(finding, "count", one->launches);
    add_count(finding, "time_ns",
              (uint64_t)(member_real(kernel, "gpu_ns") * share * one->about.idle_share));
    set_string(finding, "message", verdict->facts);
    set_string(finding, "cost", verdict->cost);
    set_string(finding, "fix", verdict->fix);
    copy_member(finding, "kernel", kernel, "name");
    copy_member(finding, "symbol", kernel, "symbol");
    copy_member(finding, "grid", one->configuration, "grid");
    copy_member(finding, "block", one->configuration, "block");
    copy_member(finding, "site", kernel, "site");
    if (one->about.line) {
        set_string(finding, "file", one->about.file);
        set_int(finding, "line", one->about.line);
    }
    return finding;
}

/* Returns false if the kernel could not be analysed. */
static bool add_kernel(struct launched *launched, json_t *report, json_t *kernel,
                       const char *folder)
{
    struct launched_result result = launched_analyse(launched, kernel, folder);
    for (int i = 0; i < result.verdicts.count; i++)
        json_array_append_new(member_array(report, "findings"),
                              finding_of(kernel, &result.verdicts.items[i]));
    free(result.verdicts.items);
    if (result.not_analysed[0])
        set_string(kernel, "not_analysed", result.not_analysed);
    return !result.not_analysed[0];
}

/* A vendor's kernels are passed over: they could give only notes, and their libraries are huge. */
void branches_add(struct launched *launched, json_t *report, const char *path)
{
    if (is_disabled(report))
        return;
    char *copy = copy_of(path, strlen(path));
    const char *folder = dirname(copy);
    json_int_t missed = 0;
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, "kernels"), i, kernel)
        if (member_known(kernel, "symbol") && !member_known(kernel, "owner"))
            missed += !add_kernel(launched, report, kernel, folder);
    free(copy);
    if (missed)
        json_array_append_new(
            member_array(report, "gaps"),
            json_pack("{ss sI ss}", "gap", "branches", "count", missed, "message",
                      "the branches of kernels whose PTX is missing or could not be analysed"));
}
