/*
 * Times are compared per step or per launch, so that a longer run is not a slower one. They come
 * from samples and polls, so each has a margin of error, and some are too doubtful to judge at all.
 */
#include "analysis/diff/diff.h"
#include "analysis/diff/kernel_times.h"
#include "analysis/merge/busy/sums.h"
#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

/* Of the kernels' time. A kernel that has less in both runs is not listed. */
#define LEAST_SHARE 0.02
/* Polls find the busy share to within this part of the wall time. */
#define BUSY_ERROR 0.05
/* About the cost of a sample's own events. */
#define SAMPLE_ERROR_NS 2000
#define SHORTEST_RUN_NS (50 * MILLISECOND)
#define SAME_WORK_RATIO 1.05
/* Samples divide the time among operators and lines to within about this. */
#define SAME_SUM_RATIO 1.15
#define OTHER_STEP_RATIO 1.5

enum {
    FEWEST_SAMPLES = 3
};

struct timing {
    const char *what;
    double before, after, margin;
    const char *doubt; /* why it is not judged, or NULL */
};

static json_t *nanoseconds(double ns)
{
    return json_integer(ns < (double)INT64_MAX ? (json_int_t)ns : INT64_MAX);
}

static json_t *add_timing(const struct comparison *comparison, struct timing timing)
{
    json_t *row = diff_add(comparison, TIMES, timing.what, nanoseconds(timing.before),
                           nanoseconds(timing.after));
    set_string(row, "unit", "ns");
    json_object_set_new(row, "margin", nanoseconds(timing.margin));
    if (gpu_was_shared(comparison->old, comparison->new))
        timing.doubt = "the GPU was shared";
    if (timing.doubt)
        set_string(row, "not_judged", timing.doubt);
    return row;
}

/* One run, as the mean of the processes that did its work. */
struct course {
    struct totals totals;
    struct step step;
    double workers, launches;
};

static struct course course_of(const json_t *report)
{
    const json_t *time = json_object_get(report, NAME(time));
    json_t *list = times_workers(report);
    double workers = json_array_size(list) ? (double)json_array_size(list) : 1;
    json_decref(list);
    double launches = member_real(report, NAME(launches)) +
                      member_real(report, NAME(graph_kernels)) +
                      member_real(report, NAME(graph_launches));
    return (struct course){totals_in(time), step_in(time), workers,
                           (launches > 1 ? launches : 1) / workers};
}

static bool differ_by(double a, double b, double ratio)
{
    return a > b * ratio || b > a * ratio;
}

/* The step is a guess. If the same work made other numbers of steps, the two guesses differ. */
static bool have_same_step(const struct course *old, const struct course *new)
{
    return old->step.count && new->step.count &&
           (differ_by(old->launches, new->launches, SAME_WORK_RATIO) ||
            !differ_by((double)old->step.count, (double)new->step.count, OTHER_STEP_RATIO));
}

static const char *doubt_of_length(const struct course *old, const struct course *new)
{
    return longer(old->totals.wall_ns, new->totals.wall_ns) < SHORTEST_RUN_NS
               ? "the runs are too short"
               : NULL;
}

static void diff_steps(const struct comparison *comparison, const struct course *old,
                       const struct course *new)
{
    add_timing(comparison, (struct timing){"step time", (double)old->step.ns, (double)new->step.ns,
                                           0, doubt_of_length(old, new)});
    add_timing(comparison,
               (struct timing){"busy time a step", (double)old->step.busy_ns,
                               (double)new->step.busy_ns, BUSY_ERROR *(double)new->step.ns,
                               doubt_of_length(old, new)});
}

/* Fusing kernels raises the time a launch too, but not the whole. */
static void diff_without_steps(const struct comparison *comparison, const struct course *old,
                               const struct course *new)
{
    struct timing timing = {"busy time a launch", (double)old->totals.busy_ns / old->launches,
                            (double)new->totals.busy_ns / new->launches,
                            BUSY_ERROR *(double)new->totals.wall_ns / new->launches,
                            doubt_of_length(old, new)};
    if (differ_by(old->launches, new->launches, SAME_WORK_RATIO) && new->launches < old->launches)
        timing.doubt = "there are fewer launches, and each may do more";
    add_timing(comparison, timing);
}

static void diff_accounts(const struct comparison *comparison, const struct course *old,
                          const struct course *new)
{
    static const char *const doubt = "it grows with the length of the run";
    add_timing(comparison, (struct timing){"wall time", (double)old->totals.wall_ns,
                                           (double)new->totals.wall_ns, 0, doubt});
    add_timing(comparison, (struct timing){"busy time", (double)old->totals.busy_ns,
                                           (double)new->totals.busy_ns, 0, doubt});
    (have_same_step(old, new) ? diff_steps : diff_without_steps)(comparison, old, new);
}

static struct timing timing_of(const char *what, const json_t *old, const json_t *new)
{
    struct timing timing = {what, launch_ns_in(old), launch_ns_in(new), SAMPLE_ERROR_NS};
    if (!member_count(old, NAME(gpu_ns)) || !member_count(new, NAME(gpu_ns)))
        timing.doubt = "it is modelled from the time of graphs";
    else if (shorter(member_count(old, NAME(samples)), member_count(new, NAME(samples))) <
             FEWEST_SAMPLES)
        timing.doubt = "it has too few samples";
    return timing;
}

static double per_step(const json_t *row, const struct course *course)
{
    return (double)kernel_time_ns(row) / course->workers / (double)course->step.count;
}

static void diff_rows(const struct comparison *comparison, const struct course courses[2],
                      const char *key, json_t *(*times_of)(const json_t *report))
{
    json_t *olds = times_of(comparison->old);
    json_t *news = times_of(comparison->new);
    const char *name;
    json_t *new;
    json_object_foreach (news, name, new) {
        const json_t *old = json_object_get(olds, name);
        if (launch_ns_in(old) <= 0 || launch_ns_in(new) <= 0 ||
            (member_real(old, "share") < LEAST_SHARE && member_real(new, "share") < LEAST_SHARE))
            continue;
        struct timing timing = timing_of("time a launch", old, new);
        if (have_same_step(&courses[0], &courses[1]) && timing.after > timing.before &&
            per_step(new, &courses[1]) * OTHER_STEP_RATIO / timing.after <
                per_step(old, &courses[0]) / timing.before)
            timing.doubt = "it is launched less often a step, and may do more each time";
        set_string(add_timing(comparison, timing), key, name);
    }
    json_decref(olds);
    json_decref(news);
}

static const json_t *sum_named(const json_t *sums, const char *name)
{
    size_t i;
    json_t *sum;
    json_array_foreach (sums, i, sum)
        if (strcmp(member_string(sum, NAME(name)), name) == 0)
            return sum;
    return NULL;
}

/*
 * These say where a step has changed, and the gate judges the step itself. An edit moves lines, so
 * a line is compared only where both runs have the same operator on it.
 */
static void diff_sums(const struct comparison *comparison, const struct course courses[2],
                      enum busy_view view)
{
    bool has_step = have_same_step(&courses[0], &courses[1]);
    if (!has_step && differ_by(courses[0].launches, courses[1].launches, SAME_WORK_RATIO))
        return;
    json_t *olds = busy_sums(comparison->old, view, NAME(gpu_ns));
    json_t *news = busy_sums(comparison->new, view, NAME(gpu_ns));
    size_t i;
    json_t *new;
    json_array_foreach (news, i, new) {
        const json_t *old = sum_named(olds, member_string(new, NAME(name)));
        struct timing timing = {has_step ? "GPU time a step" : "GPU time",
                                member_real(old, NAME(gpu_ns)) / courses[0].workers /
                                    (has_step ? (double)courses[0].step.count : 1),
                                member_real(new, NAME(gpu_ns)) / courses[1].workers /
                                    (has_step ? (double)courses[1].step.count : 1),
                                0, "it is a part of the busy time"};
        bool is_a_kernel = member_known(json_object_get(new, "chief"), NAME(symbol));
        if ((view == BY_OPERATOR ? json_array_size(olds) && !is_a_kernel : old != NULL) &&
            (member_real(old, "share") >= LEAST_SHARE ||
             member_real(new, "share") >= LEAST_SHARE) &&
            differ_by(timing.before, timing.after, SAME_SUM_RATIO))
            set_string(add_timing(comparison, timing), view == BY_OPERATOR ? "operator" : "line",
                       member_string(new, NAME(name)));
    }
    json_decref(olds);
    json_decref(news);
}

void diff_times(const struct comparison *comparison)
{
    const struct course courses[2] = {course_of(comparison->old), course_of(comparison->new)};
    if (merged_has_account(comparison->old) && merged_has_account(comparison->new))
        diff_accounts(comparison, &courses[0], &courses[1]);
    diff_sums(comparison, courses, BY_OPERATOR);
    diff_sums(comparison, courses, BY_OPERATOR_AND_LINE);
    diff_rows(comparison, courses, "graph", graph_times_of);
    diff_rows(comparison, courses, "kernel", kernel_times_of);
}

bool diff_is_slower(const json_t *timing, double percent)
{
    double before = member_real(timing, "before");
    double rise = member_real(timing, "after") - before;
    return !member_known(timing, "not_judged") && rise > member_real(timing, "margin") &&
           rise * 100 > before * percent;
}

size_t diff_gate_times(json_t *result, double percent)
{
    size_t judged = 0;
    size_t i;
    json_t *timing;
    json_array_foreach (json_object_get(result, TIMES), i, timing) {
        judged += !member_known(timing, "not_judged");
        if (diff_is_slower(timing, percent))
            json_array_append(member_array(result, WORSE), timing);
    }
    return judged;
}
