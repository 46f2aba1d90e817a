#include <inttypes.h>

#include "analysis/formats/formats.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/report/fields.h"

enum {
    SHOWN_STALLS = 3,
    INDENT = 6,
};

static void say_stall(struct screen *screen, const json_t *stall)
{
    const char *place = member_string(json_object_get(stall, NAME(site)), NAME(place));
    screen_say(screen, INK_PLAIN, INDENT, "  %s: %s",
               word_clock_time(member_count(stall, NAME(epoch_ns))).s,
               word_duration(member_count(stall, NAME(ns))).s);
    if (member_known(stall, NAME(rank)))
        screen_say(screen, INK_PLAIN, INDENT, " in rank %" PRId64, member_int(stall, NAME(rank)));
    if (member_known(stall, NAME(cause)))
        screen_say(screen, INK_PLAIN, INDENT, " (%s)", member_string(stall, NAME(cause)));
    if (*place)
        screen_say(screen, INK_PLAIN, INDENT, " at %s", place);
    screen_end_line(screen);
}

/* Few by default, since a finding tells of those that recur. */
void text_stalls(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *stalls = json_object_get(report, NAME(stalls));
    if (json_array_size(stalls))
        screen_heading(screen, "Longest stalls");
    top = top == SIZE_MAX ? top : shorter(top, SHOWN_STALLS);
    for (size_t i = 0; i < json_array_size(stalls) && i < top; i++)
        say_stall(screen, json_array_get(stalls, i));
    text_rest(screen, json_array_size(stalls), top);
}

/* A range's stacks are single lines, the heaviest first. Their times are sums over the processes.
 */
void text_idle_lines(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *lines = json_object_get(report, NAME(stacks));
    if (json_array_size(lines))
        screen_heading(screen, "Where the host was while the GPU idled");
    for (size_t i = 0; i < json_array_size(lines) && i < top; i++) {
        const json_t *line = json_array_get(lines, i);
        screen_say(screen, INK_PLAIN, INDENT, "  %s (%s) in ",
                   word_duration(member_count(line, NAME(idle_ns))).s,
                   member_string(line, NAME(cause)));
        if (member_count(line, NAME(line)))
            screen_say(screen, INK_PLAIN, INDENT, "%s (%s:%" PRIu64 ")",
                       member_string(line, NAME(function)), member_string(line, NAME(file)),
                       member_count(line, NAME(line)));
        else
            screen_say(screen, INK_PLAIN, INDENT, "%s", member_string(line, NAME(file)));
        screen_end_line(screen);
    }
    text_rest(screen, json_array_size(lines), top);
}
