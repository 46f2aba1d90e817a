#include <math.h>

#include "analysis/diff/diff.h"
#include "analysis/formats/formats.h"
#include "analysis/report/fields.h"

/* Without a gate, the headline still counts the times that rose by more than this. */
enum {
    NOTABLE_PERCENT = 10
};

static const struct {
    const char *name, *heading;
    enum ink ink;
} lists[] = {
    {WORSE, "Worse", INK_RED},
    {BETTER, "Better", INK_GREEN},
    {CHANGED, "Changed", INK_BOLD},
};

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

static void say_times(struct screen *screen, const json_t *timing)
{
    double before = member_real(timing, "before");
    double after = member_real(timing, "after");
    enum ink ink = diff_is_slower(timing, NOTABLE_PERCENT) ? INK_YELLOW : INK_PLAIN;
    screen_say(screen, INK_PLAIN, 4, " %s -> %s", word_duration(member_count(timing, "before")).s,
               word_duration(member_count(timing, "after")).s);
    if (before > 0 && after >= 2 * before)
        screen_say(screen, ink, 4, ", %.1f times as long", after / before);
    else if (before > 0)
        screen_say(screen, ink, 4, ", %+.0f%%", round(100 * after / before) - 100);
    if (member_known(timing, "not_judged"))
        screen_say(screen, INK_FAINT, 4, " (not judged: %s)", member_string(timing, "not_judged"));
}

static void say_change(struct screen *screen, const json_t *change)
{
    const json_t *finding = json_object_get(change, "finding");
    screen_say(screen, INK_PLAIN, 4, " ");
    if (member_known(change, NAME(kernel)))
        screen_say(screen, INK_PLAIN, 4,
                   " %s:", short_name_of(member_string(change, NAME(kernel))).s);
    for (const char *const *key = (const char *const[]){"graph", "operator", "line", NULL}; *key;
         key++)
        if (member_known(change, *key))
            screen_say(screen, INK_PLAIN, 4, " %s:", member_string(change, *key));
    screen_say(screen, INK_PLAIN, 4, " %s%s", member_string(change, "what"), finding ? ", " : "");
    if (finding) {
        text_finding_title(screen, finding);
        screen_end_line(screen);
        screen_say(screen, INK_FAINT, 4, "    %s", member_string(finding, NAME(message)));
    } else if (member_known(change, "unit")) {
        say_times(screen, change);
    } else if (member_known(change, "before") && member_known(change, "after")) {
        say_value(screen, " ", json_object_get(change, "before"));
        say_value(screen, " -> ", json_object_get(change, "after"));
    }
    screen_end_line(screen);
}

static void say_headline(struct screen *screen, const json_t *result)
{
    screen_say(screen, INK_BOLD, 2, "warplint:");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        screen_say(screen, INK_BOLD, 2, "%s %zu %s", i ? "," : "",
                   json_array_size(json_object_get(result, lists[i].name)), lists[i].name);
    size_t slower = 0;
    size_t i;
    json_t *timing;
    json_array_foreach (json_object_get(result, TIMES), i, timing)
        slower += diff_is_slower(timing, NOTABLE_PERCENT);
    if (slower)
        screen_say(screen, INK_YELLOW, 2, "; %s over %d%% slower",
                   word_count(slower, "timing is", "timings are").s, NOTABLE_PERCENT);
    screen_end_line(screen);
}

static void say_list(struct screen *screen, const json_t *changes, const char *heading,
                     enum ink ink)
{
    if (!json_array_size(changes))
        return;
    screen_end_line(screen);
    screen_say(screen, ink, 0, "%s", heading);
    screen_end_line(screen);
    for (size_t i = 0; i < json_array_size(changes); i++)
        say_change(screen, json_array_get(changes, i));
}

void diff_write_text(struct screen *screen, const json_t *result)
{
    say_headline(screen, result);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        say_list(screen, json_object_get(result, lists[i].name), lists[i].heading, lists[i].ink);
    say_list(screen, json_object_get(result, TIMES), "Times", INK_BOLD);
    size_t uncertain = json_array_size(json_object_get(result, UNCERTAIN));
    if (uncertain) {
        screen_say(screen, INK_FAINT, 2,
                   "Not counted, as timing could explain it: %s (--format json lists them)",
                   word_count(uncertain, "change of severity", "changes of severity").s);
        screen_end_line(screen);
    }
}
