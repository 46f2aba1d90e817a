#include "analysis/fleet/diff.h"

#include "analysis/fleet/formats.h"
#include "analysis/fleet/load.h"
#include "analysis/report/report.h"

/* Polling loops and autotuners make a few waits more or fewer in each run. */
#define WAITS_TOLERANCE 1.05
#define LEAST_WAITS 2

static const struct {
    const char *name, *heading;
    enum ink ink;
} lists[] = {
    {WORSE, "Worse", INK_RED},
    {BETTER, "Better", INK_GREEN},
    {CHANGED, "Changed", INK_BOLD},
};

json_t *diff_add(const struct comparison *comparison, const char *list, const char *what,
                 json_t *before, json_t *after)
{
    json_t *change = json_pack("{ss so? so?}", "what", what, "before", before, "after", after);
    json_array_append_new(member_array(comparison->result, list), change);
    return change;
}

double per_process(const json_t *report, double amount)
{
    size_t processes = json_array_size(json_object_get(report, "processes"));
    return processes ? amount / (double)processes : 0;
}

struct waits {
    double a_process, a_launch;
};

static struct waits waits_of(const json_t *report)
{
    double count = (double)fleet_sum_syncs(report, "count");
    double launches = member_real(report, "launches") + member_real(report, "graph_kernels");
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
    struct waits old = waits_of(comparison->old);
    struct waits new = waits_of(comparison->new);
    if (waits_more(new, old) || waits_more(old, new))
        diff_add(comparison, waits_more(new, old) ? WORSE : BETTER, "waits per launch",
                 json_real(old.a_launch), json_real(new.a_launch));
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
    json_t *old =
        json_object_get(json_array_get(json_object_get(comparison->old, "devices"), 0), "name");
    json_t *new =
        json_object_get(json_array_get(json_object_get(comparison->new, "devices"), 0), "name");
    if (old && new && !json_equal(old, new))
        diff_add(comparison, CHANGED, "GPU", json_incref(old), json_incref(new));
}

json_t *diff_reports(const json_t *old, const json_t *new)
{
    struct comparison comparison = {old, new,
                                    json_pack("{si s[] s[] s[] s[]}", "format", REPORT_FORMAT,
                                              WORSE, BETTER, CHANGED, UNCERTAIN)};
    /* A run that was not seen has no findings, which must not pass for a cure. */
    if (fleet_blindness(new)) {
        diff_add(&comparison, WORSE, fleet_blindness(new), NULL, NULL);
        return comparison.result;
    }
    diff_findings(&comparison);
    diff_kernels(&comparison);
    diff_waits(&comparison);
    diff_settings(&comparison);
    return comparison.result;
}

static void say_value(struct screen *screen, const char *before, const json_t *value)
{
    if (json_is_string(value))
        screen_say(screen, INK_PLAIN, 4, "%s%s", before, json_string_value(value));
    else if (json_is_boolean(value))
        screen_say(screen, INK_PLAIN, 4, "%s%s", before, json_is_true(value) ? "yes" : "no");
    else
        screen_say(screen, INK_PLAIN, 4, json_is_real(value) ? "%s%.3g" : "%s%.0f", before,
                   json_number_value(value));
}

static void say_change(struct screen *screen, const json_t *change)
{
    const json_t *finding = json_object_get(change, "finding");
    screen_say(screen, INK_PLAIN, 4, " ");
    if (member_known(change, "kernel"))
        screen_say(screen, INK_PLAIN, 4, " %s:", short_name_of(member_string(change, "kernel")).s);
    screen_say(screen, INK_PLAIN, 4, " %s%s", member_string(change, "what"), finding ? ", " : "");
    if (finding) {
        text_finding_title(screen, finding);
        screen_end_line(screen);
        screen_say(screen, INK_FAINT, 4, "    %s", member_string(finding, "message"));
    } else if (member_known(change, "before") && member_known(change, "after")) {
        say_value(screen, " ", json_object_get(change, "before"));
        say_value(screen, " -> ", json_object_get(change, "after"));
    }
    screen_end_line(screen);
}

void diff_write_text(struct screen *screen, const json_t *result)
{
    screen_say(screen, INK_BOLD, 2, "warplint:");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        screen_say(screen, INK_BOLD, 2, "%s %zu %s", i ? "," : "",
                   json_array_size(json_object_get(result, lists[i].name)), lists[i].name);
    screen_end_line(screen);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *changes = json_object_get(result, lists[i].name);
        if (!json_array_size(changes))
            continue;
        screen_end_line(screen);
        screen_say(screen, lists[i].ink, 0, "%s", lists[i].heading);
        screen_end_line(screen);
        for (size_t j = 0; j < json_array_size(changes); j++)
            say_change(screen, json_array_get(changes, j));
    }
    size_t uncertain = json_array_size(json_object_get(result, UNCERTAIN));
    if (uncertain) {
        screen_say(screen, INK_FAINT, 2,
                   "Not counted, as timing could explain it: %s (--format json lists them)",
                   word_count(uncertain, "change of severity", "changes of severity").s);
        screen_end_line(screen);
    }
}
