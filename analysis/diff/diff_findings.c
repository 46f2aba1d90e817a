/*
 * Pairs the findings of two runs, and judges what is left. A warning is told from a note by sampled
 * times, so a change between the two counts only with evidence that no clock gave, or with a gain
 * that has grown by much more than sampling could explain.
 */
#include <inttypes.h>
#include <string.h>

#include "analysis/diff/diff.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

/* Of the time that was watched. A stream finding becomes a warning at a few percent. */
#define DECISIVE_SHARE 0.2
#define DECISIVE_RATIO 1.5
/* Of the stretch in which a fault happens. Polls find the idle share to within this. */
#define DECISIVE_GAIN 0.05
/* On a busy host, one program's gain can double from run to run. */
#define DECISIVE_GAIN_RATIO 3
/* A rule that goes by idle time alone says nothing of a smaller gain. */
#define UNREPORTED_GAIN 0.01

/* Lines move when a file is edited, and an old binary's lines are lost when it is rebuilt. */
enum likeness {
    SAME_LINE, /* for a kernel, the same symbol */
    SAME_FILE, /* the same name and facts */
    SAME_CALL, /* the same name */
    LIKENESSES,
};

static struct text key_of(const json_t *finding, enum likeness likeness)
{
    const json_t *site = json_object_get(finding, NAME(site));
    bool python = member_known(site, NAME(python_file));
    struct text key = {0};
    text_addf(&key, "%s %s", member_string(finding, NAME(rule)),
              member_string(finding, NAME(kernel)));
    if (member_known(finding, NAME(kernel)) || rests_on_timing(finding)) {
        /* Kernels can share a name, and must not be paired crosswise. */
        if (likeness < SAME_CALL)
            text_addf(&key, " %s %s", member_string(finding, NAME(cause)),
                      member_string(finding, likeness == SAME_LINE ? "symbol" : "message"));
        return key;
    }
    text_addf(&key, " %s ", call_of_finding(finding));
    if (python || likeness <= SAME_FILE)
        text_add(&key, base_name(member_string(site, python ? "python_file" : "source_file")));
    if (likeness == SAME_LINE)
        text_addf(&key, ":%" PRId64 " %s", member_int(site, python ? "python_line" : "source_line"),
                  member_string(site, NAME(function)));
    return key;
}

static bool differ_widely(double a, double b)
{
    return a > b * DECISIVE_RATIO || b > a * DECISIVE_RATIO;
}

static bool member_differs(const json_t *a, const json_t *b, const char *key)
{
    return (member_known(a, key) || member_known(b, key)) &&
           !json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool timed_change_is_real(const struct comparison *comparison, const json_t *graver,
                                 bool in_new)
{
    const json_t *old = comparison->old;
    const json_t *new = comparison->new;
    if (!check_of(member_rule(graver), AT_window))
        return differ_widely(per_process(old, member_real(old, NAME(launches))),
                             per_process(new, member_real(new, NAME(launches))));
    return member_differs(old, new, "connections") ||
           json_array_size(json_object_get(old, NAME(streams))) !=
               json_array_size(json_object_get(new, NAME(streams))) ||
           (member_count(old, NAME(watched_ns)) && member_count(new, NAME(watched_ns)) &&
            member_real(graver, NAME(time_ns)) >=
                DECISIVE_SHARE * member_real(in_new ? new : old, NAME(watched_ns)));
}

/* It finds something in every program, and reports only what has a gain of note. */
static bool needs_gain(const json_t *finding)
{
    const struct rule *rule = member_rule(finding);
    return rule && (rule->needs_gain || check_of(rule, AT_idle));
}

static double gain_share_of(const json_t *finding, const json_t *report)
{
    if (member_known(finding, NAME(gain_share)))
        return member_real(finding, NAME(gain_share));
    return share_of(member_count(finding, NAME(gain_ns)),
                    steady_ns_in(json_object_get(report, NAME(time))));
}

/* A finding as the run with its graver and the run with its milder form have it. */
struct change {
    const json_t *graver, *graver_run;
    const json_t *milder, *milder_run; /* the finding may be NULL */
};

static bool has_gains(const struct change *change)
{
    return member_count(change->graver, NAME(gain_ns)) &&
           member_known(change->milder_run, NAME(time));
}

static bool gain_differs(const struct change *change)
{
    double more = gain_share_of(change->graver, change->graver_run);
    double less =
        change->milder ? gain_share_of(change->milder, change->milder_run) : UNREPORTED_GAIN;
    return !gpu_was_shared(change->graver_run, change->milder_run) &&
           more >= less + DECISIVE_GAIN && more >= less * DECISIVE_GAIN_RATIO;
}

/* A launch rule's message holds only configurations and resources, which are not timed. */
static bool launch_change_is_real(const struct change *change)
{
    return member_differs(change->graver, change->milder, "message") ||
           member_differs(change->graver, change->milder, "grid") ||
           (has_gains(change) && member_count(change->milder, NAME(gain_ns)) &&
            gain_differs(change));
}

/* Either may be NULL, and their severities differ. */
static bool is_real(const struct comparison *comparison, const json_t *old, const json_t *new)
{
    bool rose = member_severity(new) > member_severity(old);
    const json_t *graver = rose ? new : old;
    if (member_severity(graver) == SEVERITY_ERROR)
        return true;
    struct change change = rose ? (struct change){new, comparison->new, old, comparison->old}
                                : (struct change){old, comparison->old, new, comparison->new};
    if (needs_gain(graver) && has_gains(&change))
        return gain_differs(&change);
    if (rests_on_timing(graver))
        return timed_change_is_real(comparison, graver, rose);
    /* A run without an account could not have had such a finding. */
    if (!old || !new)
        return !needs_gain(graver) || member_known(change.milder_run, NAME(time));
    if (member_known(graver, NAME(kernel)))
        return launch_change_is_real(&change);
    if (has_gains(&change))
        return gain_differs(&change);
    return differ_widely(per_process(comparison->old, member_real(old, NAME(count))),
                         per_process(comparison->new, member_real(new, NAME(count))));
}

static json_t *severity_or_none(const json_t *finding)
{
    return json_incref(json_object_get(finding, NAME(severity)));
}

static bool is_excused(const struct comparison *comparison, const json_t *finding)
{
    const char *rule = member_string(finding, NAME(rule));
    return json_object_get(comparison->excused, member_string(finding, NAME(kernel))) &&
           (strcmp(rule, "low-occupancy") == 0 || strcmp(rule, "local-memory") == 0);
}

static void judge(const struct comparison *comparison, json_t *old, json_t *new)
{
    int order = ORDER(member_severity(new), member_severity(old));
    json_t *graver = order > 0 ? new : old;
    bool only_note = member_severity(graver) == SEVERITY_NOTE;
    bool comes_and_goes =
        rests_on_timing(graver) || needs_gain(graver) || member_known(graver, NAME(owner));
    if (!order || (only_note && comes_and_goes))
        return;
    const char *list = order > 0 ? WORSE : BETTER;
    if (only_note || (order > 0 && is_excused(comparison, new)))
        list = CHANGED;
    else if (!is_real(comparison, old, new))
        list = UNCERTAIN;
    const char *what = !old ? "new" : !new ? "cured" : order > 0 ? "graver" : "milder";
    json_t *change = diff_add(comparison, list, what, severity_or_none(old), severity_or_none(new));
    json_object_set(change, "finding", new ? new : old);
}

static json_t *group(const json_t *findings, enum likeness likeness)
{
    json_t *groups = json_object();
    /* Backwards, so that taking from the end of a group takes its gravest. */
    for (size_t i = json_array_size(findings); i-- > 0;) {
        struct text key = key_of(json_array_get(findings, i), likeness);
        json_array_append_new(member_array(groups, or_exit(key.data)), json_integer((json_int_t)i));
        text_free(&key);
    }
    return groups;
}

static void drop_nulls(json_t *array)
{
    json_t *all = json_copy(array);
    json_array_clear(array);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!json_is_null(json_array_get(all, i)))
            json_array_append(array, json_array_get(all, i));
    json_decref(all);
}

/* Judges the pairs that are alike, and takes them out of both lists. */
static void pair_off(const struct comparison *comparison, json_t *old, json_t *new,
                     enum likeness likeness)
{
    json_t *groups = group(old, likeness);
    for (size_t i = 0; i < json_array_size(new); i++) {
        struct text key = key_of(json_array_get(new, i), likeness);
        json_t *alike = json_object_get(groups, or_exit(key.data));
        text_free(&key);
        size_t left = json_array_size(alike);
        if (!left)
            continue;
        size_t partner = (size_t)json_integer_value(json_array_get(alike, left - 1));
        json_array_remove(alike, left - 1);
        judge(comparison, json_array_get(old, partner), json_array_get(new, i));
        json_array_set_new(old, partner, json_null());
        json_array_set_new(new, i, json_null());
    }
    drop_nulls(old);
    drop_nulls(new);
    json_decref(groups);
}

void diff_findings(const struct comparison *comparison)
{
    json_t *old = json_copy(json_object_get(comparison->old, NAME(findings)));
    json_t *new = json_copy(json_object_get(comparison->new, NAME(findings)));
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        pair_off(comparison, old, new, likeness);
    for (size_t i = 0; i < json_array_size(new); i++)
        judge(comparison, NULL, json_array_get(new, i));
    for (size_t i = 0; i < json_array_size(old); i++)
        judge(comparison, json_array_get(old, i), NULL);
    json_decref(old);
    json_decref(new);
}
