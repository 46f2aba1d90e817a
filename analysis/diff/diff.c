#include "analysis/diff/diff.h"

#include "analysis/diff/kernel_times.h"
#include "analysis/merge/load.h"
#include "analysis/report/fields.h"

/* Polling loops and autotuners make a few waits more or fewer in each run. */
#define WAITS_TOLERANCE 1.05
#define LEAST_WAITS 2

struct waits {
    double a_process, a_launch;
};

static struct waits waits_of(const json_t *report, bool with_suppressed)
{
    double count = (double)merged_sum_syncs(report, "count") -
                   (with_suppressed ? 0 : member_real(report, NAME(suppressed_waits)));
    double launches =
        member_real(report, NAME(launches)) + member_real(report, NAME(graph_kernels));
    return (struct waits){per_process(report, count), count / (launches > 1 ? launches : 1)};
}

/* Both must rise: fusing kernels raises only the waits a launch, a longer run only their number. */
static bool waits_more(struct waits a, struct waits b)
{
    return a.a_launch > b.a_launch * WAITS_TOLERANCE && a.a_process >= b.a_process + LEAST_WAITS &&
           a.a_process > b.a_process * WAITS_TOLERANCE;
}

static void diff_waits(const struct comparison *comparison)
{
    struct waits old = waits_of(comparison->old, true);
    struct waits new = waits_of(comparison->new, true);
    bool rose_anyway =
        waits_more(waits_of(comparison->new, false), waits_of(comparison->old, false));
    if (waits_more(new, old) || waits_more(old, new))
        diff_add(comparison,
                 waits_more(old, new) ? BETTER
                 : rose_anyway        ? WORSE
                                      : CHANGED,
                 "waits per launch", json_real(old.a_launch), json_real(new.a_launch));
}

static void diff_settings(const struct comparison *comparison)
{
    static const char *const keys[] = {"complete", "connections"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *old = json_object_get(comparison->old, keys[i]);
        json_t *new = json_object_get(comparison->new, keys[i]);
        if (old && new && !json_equal(old, new))
            diff_add(comparison, CHANGED, keys[i], json_incref(old), json_incref(new));
    }
    json_t *old = json_object_get(
        json_array_get(json_object_get(comparison->old, NAME(devices)), 0), NAME(name));
    json_t *new = json_object_get(
        json_array_get(json_object_get(comparison->new, NAME(devices)), 0), NAME(name));
    if (old && new && !json_equal(old, new))
        diff_add(comparison, CHANGED, "GPU", json_incref(old), json_incref(new));
}

json_t *diff_reports(const json_t *old, const json_t *new)
{
    struct comparison comparison = {old, new,
                                    json_pack("{si s[] s[] s[] s[] s[]}", "format", REPORT_FORMAT,
                                              WORSE, BETTER, CHANGED, UNCERTAIN, TIMES)};
    /* A run that was not seen has no findings, which must not pass for a cure. */
    if (merged_blindness(new)) {
        diff_add(&comparison, WORSE, merged_blindness(new), NULL, NULL);
        return comparison.result;
    }
    /* A compiler trades registers for speed, and the user has no say in it. */
    comparison.excused = faster_generated_kernels(old, new);
    diff_findings(&comparison);
    diff_kernels(&comparison);
    diff_waits(&comparison);
    diff_settings(&comparison);
    diff_times(&comparison);
    json_decref(comparison.excused);
    return comparison.result;
}
