#include <inttypes.h>
#include <time.h>

#include "analysis/formats/formats.h"
#include "analysis/report/fields.h"

enum {
    SHOWN_STALLS = 3,
    INDENT = 6,
};

static struct word local_time_of(uint64_t epoch_ns)
{
    struct word word = {""};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(epoch_ns / SECOND)}, &parts))
        (void)strftime(word.s, sizeof(word.s), "%F %T", &parts);
    return word;
}

static void say_stall(struct screen *screen, const json_t *stall)
{
    const char *place = member_string(json_object_get(stall, NAME(site)), NAME(place));
    screen_say(screen, INK_PLAIN, INDENT, "  %s: %s",
               local_time_of(member_count(stall, NAME(epoch_ns))).s,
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
