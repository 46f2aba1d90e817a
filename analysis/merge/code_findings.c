#include "analysis/merge/code_findings.h"

#include <libgen.h>
#include <stdlib.h>

#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

static bool wants_code_rules(const json_t *report)
{
    FOR_EACH_RULE (rule)
        if (check_of(rule, AT_code) && !is_disabled_in(report, rule))
            return true;
    return false;
}

static bool is_about(const json_t *finding, const json_t *kernel)
{
    return json_equal(json_object_get(finding, NAME(symbol)),
                      json_object_get(kernel, NAME(symbol)));
}

/* The share of the kernel's time that findings at least so grave have not yet claimed. */
static double unclaimed_share(const json_t *report, const json_t *kernel, enum severity severity)
{
    uint64_t claimed_ns = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_about(finding, kernel) && member_severity(finding) >= severity)
            claimed_ns += member_count(finding, NAME(gain_ns));
    return 1 - share_of(claimed_ns, kernel_time_ns(kernel));
}

/* Its time may then be that of a wait, which no tuning would shorten. */
static bool has_hung(const json_t *report, const json_t *kernel)
{
    size_t i;
    json_t *finding;
    size_t k;
    json_t *suspect;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        json_array_foreach (json_object_get(finding, NAME(suspects)), k, suspect)
            if (is_about(suspect, kernel) &&
                strcmp(member_string(finding, NAME(rule)), "gpu-hang") == 0)
                return true;
    return false;
}

/* A warning claims its time ahead of the kernel's notes, which keep their share of the rest. */
static void shrink_notes(json_t *report, const json_t *kernel, double loss)
{
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        if (!is_about(finding, kernel) || member_severity(finding) != SEVERITY_NOTE ||
            !member_known(finding, NAME(gain_ns)))
            continue;
        set_int(finding, "gain_ns",
                (int64_t)scaled(member_count(finding, NAME(gain_ns)), 1 - loss));
        if (member_known(finding, NAME(gain_share)))
            json_object_set_new(finding, "gain_share",
                                json_real(member_fraction(finding, NAME(gain_share)) * (1 - loss)));
    }
}

static uint64_t all_kernels_ns(const json_t *report)
{
    uint64_t total_ns = member_count(report, REPEATED_KERNELS_NS);
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel)
        total_ns += kernel_time_ns(kernel);
    return total_ns;
}

static uint64_t blocked_ns_in(const json_t *report)
{
    uint64_t ns = 0;
    const char *kind;
    json_t *waits;
    json_object_foreach (json_object_get(report, NAME(syncs)), kind, waits)
        ns += member_count(waits, NAME(blocked_ns));
    return ns;
}

/* Without an account of time, the kernels' own time is all that is known. */
static struct judge judge_of(const json_t *report)
{
    double percent = member_known(report, NAME(least_gain_percent))
                         ? member_real(report, NAME(least_gain_percent))
                         : SHARED_THRESHOLD(NULL, GAIN);
    uint64_t kernels_ns = all_kernels_ns(report);
    struct judge judge = {percent / 100, .is_over = true, .totals = {kernels_ns, kernels_ns}};
    if (member_known(report, NAME(time)))
        judge.totals = totals_in(json_object_get(report, NAME(time)));
    judge.totals.blocked_ns = blocked_ns_in(report);
    return judge;
}

/* A report does not say when each kernel ran, so the fault is weighed against the whole run. */
static struct verdict weigh(const json_t *report, const json_t *kernel,
                            const struct finding *finding)
{
    struct judge judge = judge_of(report);
    double saved_ns = (double)finding->time_ns * unclaimed_share(report, kernel, finding->severity);
    return judge_model(
        &judge, gain_from_kernels(&judge.totals, saved_ns, (double)all_kernels_ns(report), 0), 0);
}

/* The row that the shim would have written, if it read PTX. */
static json_t *row_of(json_t *report, const json_t *kernel, struct finding finding)
{
    double runs = member_real(kernel, NAME(launches)) + member_real(kernel, NAME(graph_launches));
    double share = runs > (double)finding.count ? (double)finding.count / runs : 1;
    finding.time_ns = shorter(scaled(kernel_time_ns(kernel), share * finding.loss), INT64_MAX / 2);
    bool is_waiting = has_hung(report, kernel);
    if (is_waiting)
        finding.time_ns = 0;
    if (is_waiting ||
        (kernel_is_timed(kernel) && weigh(report, kernel, &finding).severity < SEVERITY_WARNING))
        finding.severity = SEVERITY_NOTE;
    finding.gain = weigh(report, kernel, &finding).gain;
    if (finding.severity > SEVERITY_NOTE)
        shrink_notes(report, kernel, share * finding.loss);
    finding.count = finding.count < INT64_MAX ? finding.count : INT64_MAX;
    finding.subject.name = member_string(kernel, NAME(name));
    finding.subject.symbol = member_string(kernel, NAME(symbol));
    json_t *row = row_of_finding(&finding);
    if (member_known(kernel, NAME(site)))
        json_object_set_new(row, "site", json_deep_copy(json_object_get(kernel, NAME(site))));
    return row;
}

/* Returns false if the kernel could not be analysed. */
static bool add_kernel(struct launched *launched, json_t *report, json_t *kernel,
                       const char *folder)
{
    struct launched_result result = launched_analyse(launched, kernel, folder);
    for (int i = 0; i < result.findings.count; i++)
        if (!is_disabled_in(report, result.findings.items[i].rule))
            json_array_append_new(member_array(report, NAME(findings)),
                                  row_of(report, kernel, result.findings.items[i]));
    finding_list_free(&result.findings);
    if (result.not_analysed[0])
        set_string(kernel, "not_analysed", result.not_analysed);
    return !result.not_analysed[0];
}

/* A vendor's kernels are passed over: they could give only notes, and their libraries are huge. */
void add_code_findings(struct launched *launched, json_t *report, const char *path)
{
    if (!wants_code_rules(report))
        return;
    char *copy = copy_of(path, strlen(path));
    const char *folder = dirname(copy);
    json_int_t missed = 0;
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel)
        if (member_known(kernel, NAME(symbol)) && !member_known(kernel, NAME(owner)))
            missed += !add_kernel(launched, report, kernel, folder);
    free(copy);
    if (missed)
        json_array_append_new(member_array(report, NAME(gaps)),
                              json_pack("{ss sI ss}", "gap", "branches", "count", missed, "message",
                                        "the branches and accesses of kernels whose PTX is missing "
                                        "or could not be analysed"));
}
