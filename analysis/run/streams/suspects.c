#include "analysis/run/streams/suspects.h"

#include "analysis/run/kernels/graphs.h"
#include "analysis/run/kernels/grid_groups.h"

static void add(struct details *details, const struct configuration *configuration, struct dim grid,
                const struct suspect *like, bool is_in_graph)
{
    struct suspect *one = details->suspects;
    struct suspect *end = one + details->suspect_count;
    while (one < end && (one->stream != like->stream || one->configuration != configuration))
        one++;
    if (one == details->suspects + MOST_SUSPECTS) {
        details->unlisted++;
        return;
    }
    if (one == end) {
        *one = *like;
        one->configuration = configuration;
        one->grid = grid;
        one->site = like->site && !is_in_graph ? like->site : configuration->site;
        one->is_in_graph = is_in_graph;
        details->suspect_count++;
    }
    one->launches++;
}

void suspects_add_step(struct details *details, const struct run *run, struct trail_step step,
                       const struct suspect *like)
{
    const struct graph *graph =
        step.configuration ? NULL : graphs_find(&run->graphs, step.grid_or_graph);
    if (step.configuration)
        add(details, step.configuration, grid_unpack(step.grid_or_graph), like, false);
    else if (!graph)
        details->unlisted++;
    for (size_t i = 0; graph && i < graph->count; i++) {
        const struct grid_group *group = graph->nodes[i].group;
        details->unlisted += !group && !graph->nodes[i].disabled;
        if (group && !graph->nodes[i].disabled)
            add(details, group->configuration, group->grid, like, true);
    }
}

void suspects_add_stream(struct details *details, const struct run *run,
                         const struct stream *stream)
{
    const struct trail *trail = &stream->trail;
    struct suspect like = {stream->id};
    uint64_t last_graph = 0;
    details->unlisted += between(trail->done, trail->lost);
    for (uint64_t i = longer(trail->done, trail->lost); i < trail->count; i++) {
        struct trail_step step = trail->steps[i & (trail->room - 1)];
        /* A graph may have many thousands of nodes, and its replays add no new suspect. */
        if (step.configuration || !last_graph || step.grid_or_graph != last_graph)
            suspects_add_step(details, run, step, &like);
        last_graph = step.configuration ? last_graph : step.grid_or_graph;
    }
}

struct text details_add_place(struct details *details, const struct site *site)
{
    if (details->place_count == MOST_PLACES)
        return (struct text){.fixed = true};
    struct named_place *place = &details->places[details->place_count++];
    place->site = site;
    return TEXT_IN(place->words);
}

static struct recorded_event *record_of(struct run *run, uintptr_t cuda_event)
{
    return &run->recorded_events[hash_place(cuda_event, COUNT_OF(run->recorded_events))];
}

void suspects_note_record(struct run *run, const struct stream *stream, uintptr_t cuda_event)
{
    *record_of(run, cuda_event) =
        (struct recorded_event){cuda_event, stream->key, stream->id, stream->trail.count};
}

static void note_event_wait(struct run *run, uintptr_t cuda_event)
{
    const struct recorded_event *record = record_of(run, cuda_event);
    struct stream *stream =
        record->cuda_event == cuda_event ? streams_find(&run->streams, record->key) : NULL;
    if (stream && stream->id == record->stream)
        trail_finish(&stream->trail, record->launches);
}

/* An upload may return before the work ahead of it has ended, but a download cannot. */
void suspects_note_wait(struct run *run, const struct event *event, unsigned thread)
{
    bool is_download = (event->kind == EVENT_BLOCKING_COPY || event->kind == EVENT_PAGEABLE_COPY) &&
                       run->last_copies[thread % TRACKED_THREADS].is_out;
    bool is_for_all = event->kind == EVENT_DEVICE_SYNC;
    if (event->kind == EVENT_EVENT_SYNC)
        note_event_wait(run, event->wait.cuda_event);
    if (!is_for_all && !is_download && event->kind != EVENT_STREAM_SYNC)
        return;
    struct stream *own =
        is_for_all
            ? NULL
            : streams_find(&run->streams, (struct stream_key){event->context, event->wait.stream});
    if (own)
        trail_note_wait(&own->trail, thread);
    if (!is_for_all && event->wait.stream != LEGACY_STREAM)
        return;
    for (struct stream *stream = run->streams.live; stream; stream = stream->hh.next)
        if (stream->key.context == event->context && (is_for_all || stream_is_blocking(stream)))
            trail_note_wait(&stream->trail, thread);
}
