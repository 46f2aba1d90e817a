#include <inttypes.h>
#include <string.h>

#include "analysis/formats/formats.h"
#include "analysis/gpu/connections.h"
#include "analysis/report/fields.h"

enum {
    INDENT = 6
};

static bool is_of(const json_t *row, const char *program)
{
    return strcmp(member_string(row, NAME(program)), program) == 0;
}

static bool is_on(const json_t *stream, int connection)
{
    return member_known(stream, NAME(connection)) &&
           member_int(stream, NAME(connection)) == connection;
}

static void say_stream(struct screen *screen, const json_t *stream)
{
    screen_say(screen, INK_PLAIN, INDENT, " stream %" PRId64 " (", member_int(stream, NAME(id)));
    if (strcmp(member_string(stream, NAME(kind)), "non-blocking") != 0)
        screen_say(screen, INK_PLAIN, INDENT, "%s, ", member_string(stream, NAME(kind)));
    if (member_int(stream, NAME(priority)))
        screen_say(screen, INK_PLAIN, INDENT, "priority %" PRId64 ", ",
                   member_int(stream, NAME(priority)));
    size_t used = json_array_size(json_object_get(stream, NAME(connections)));
    if (used > 1)
        screen_say(screen, INK_PLAIN, INDENT, "moved among %zu, ", used);
    screen_say(screen, INK_PLAIN, INDENT, "%s)",
               word_count(member_count(stream, NAME(launches)), "launch", "launches").s);
}

/* Shows the streams from `first` up to `end` that used the connection last. */
static void say_connection(struct screen *screen, const json_t *streams, size_t first, size_t end,
                           int connection, size_t top)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        if (!is_on(json_array_get(streams, i), connection) || count++ >= top)
            continue;
        if (count == 1)
            screen_say(screen, INK_PLAIN, INDENT, "  %2d:", connection);
        else
            screen_say(screen, INK_PLAIN, INDENT, ",");
        say_stream(screen, json_array_get(streams, i));
    }
    if (count > top)
        screen_say(screen, INK_FAINT, INDENT, " and %zu more", count - top);
    if (count)
        screen_end_line(screen);
}

static void say_held(struct screen *screen, const json_t *hold, const char *stream,
                     const char *kernel)
{
    screen_say(screen, INK_PLAIN, INDENT, " stream %" PRId64, member_int(hold, stream));
    if (member_known(hold, kernel))
        screen_say(screen, INK_PLAIN, INDENT, " (%s)",
                   short_name_of(member_string(hold, kernel)).s);
}

static void say_holds(struct screen *screen, const json_t *holds, const char *program, size_t top)
{
    size_t count = 0;
    size_t i;
    json_t *hold;
    json_array_foreach (holds, i, hold) {
        if (!is_of(hold, program) || count++ >= top)
            continue;
        screen_say(screen, INK_PLAIN, INDENT, " ");
        say_held(screen, hold, "stream", "kernel");
        screen_say(screen, INK_YELLOW, INDENT, " waited behind");
        say_held(screen, hold, "behind_stream", "behind_kernel");
        screen_say(screen, INK_PLAIN, INDENT, " on connection %" PRId64 ", %s",
                   member_int(hold, NAME(connection)),
                   word_count(member_count(hold, NAME(count)), "time", "times").s);
        if (member_count(hold, NAME(held_ns)))
            screen_say(screen, INK_PLAIN, INDENT, ", for %s",
                       word_duration(member_count(hold, NAME(held_ns))).s);
        screen_end_line(screen);
    }
    text_rest(screen, count, top);
}

void text_streams(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *streams = json_object_get(report, NAME(streams));
    size_t programs = 0;
    for (size_t first = 0, end = 0; first < json_array_size(streams) && programs++ < top;
         first = end) {
        const char *program = member_string(json_array_get(streams, first), NAME(program));
        while (end < json_array_size(streams) && is_of(json_array_get(streams, end), program))
            end++;
        char buffer[320];
        struct text heading = TEXT_IN(buffer);
        text_addf(&heading, "Streams%s%s by connection (modelled)", *program ? " of " : "",
                  program);
        screen_heading(screen, buffer);
        for (int connection = 0; connection < MAX_CONNECTIONS; connection++)
            say_connection(screen, streams, first, end, connection, top);
        say_holds(screen, json_object_get(report, NAME(holds)), program, top);
    }
}
