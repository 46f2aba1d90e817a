#include "analysis/run/streams/holds.h"

static bool has_ended_stream(const struct hold *hold, const struct streams *streams)
{
    int live = 0;
    for (const struct stream *stream = streams->live; stream && live < 2; stream = stream->hh.next)
        live += (stream->id == hold->stream) + (stream->id == hold->behind_stream);
    return live < 2;
}

void holds_note_ended_streams(struct window *window, const struct streams *streams)
{
    for (struct hold *hold = window->holds; hold < window->holds + window->hold_count; hold++)
        hold->is_past = hold->is_past || has_ended_stream(hold, streams);
}

/* Destroyed streams keep their rows while there is room, as most programs tidy up before exit. */
static bool matters_less(const struct hold *a, const struct hold *b)
{
    return a->is_past != b->is_past ? a->is_past : a->ns < b->ns;
}

static struct hold *least_important(struct window *window)
{
    struct hold *least = window->holds;
    for (struct hold *hold = least; hold < window->holds + window->hold_count; hold++)
        least = matters_less(hold, least) ? hold : least;
    return least;
}

void holds_add(struct window *window, const struct streams *streams, struct hold hold)
{
    for (struct hold *row = window->holds; row < window->holds + window->hold_count; row++) {
        if (row->stream == hold.stream && row->behind_stream == hold.behind_stream) {
            row->count += hold.count;
            row->ns += hold.ns;
            return;
        }
    }
    hold.is_past = has_ended_stream(&hold, streams);
    if (window->hold_count < MAX_HOLDS)
        window->holds[window->hold_count++] = hold;
    else if (matters_less(least_important(window), &hold))
        *least_important(window) = hold;
}
