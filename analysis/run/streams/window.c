#include "analysis/run/streams/window.h"

#include <stdlib.h>

/* An event is stamped when its call returns, and the model counts from when it is made. */
enum {
    CALL_NS = 5000
};

/* A longer pause before a first launch, or within a copy, may have been a wait for the GPU. */
enum {
    HIDDEN_WAIT_NS = 500000
};

/* About as many warps as keep an SM's schedulers busy, however many more would fit. */
enum {
    BUSY_WARPS = 16
};

static struct window_calls *open_calls(const struct window *window, const struct streams *streams,
                                       unsigned context)
{
    struct window_calls *noted = malloc(sizeof(*noted));
    if (noted) {
        memset(noted, 0, offsetof(struct window_calls, streams));
        noted->context = context;
        noted->connections = streams->contexts[context]->connections;
        noted->modelled_count = window->unmodelled[context].issued_at ? 0 : WINDOW_CALLS;
    }
    return noted;
}

static uint16_t stream_index(struct window_calls *noted, const struct stream *stream)
{
    size_t index = 0;
    while (index < noted->stream_count && noted->streams[index].id != (int64_t)stream->id)
        index++;
    noted->full |= index == WINDOW_STREAMS;
    if (index == noted->stream_count && !noted->full)
        noted->streams[noted->stream_count++] = (struct timeline_stream){
            (int64_t)stream->id, stream->priority, stream_is_blocking(stream), stream->assignment};
    return (uint16_t)index;
}

static uint16_t event_index(struct window_calls *noted, uint64_t handle)
{
    size_t index = 0;
    while (index < noted->event_count && noted->events[index] != handle)
        index++;
    noted->full |= index == WINDOW_EVENTS;
    if (index == noted->event_count && !noted->full)
        noted->events[noted->event_count++] = handle;
    return (uint16_t)index;
}

static void append(struct window_calls *noted, struct recorded_call call)
{
    noted->full |= noted->call_count == WINDOW_CALLS;
    if (noted->full)
        return;
    noted->calls[noted->call_count++] = call;
    if (call.marker)
        noted->judged_count = noted->call_count;
}

/* Work of unknown size is taken to fill the GPU, which can hide a finding but not make one. */
static float fill_of(const struct event *event, enum stream_op op)
{
    if (op != OP_KERNEL || !event->launch.configuration)
        return op == OP_STAMP ? 0.0F : 1.0F;
    const struct fit *fit = &event->launch.configuration->fit;
    uint64_t blocks = dim_volume(grid_unpack(event->launch.grid));
    double slots = fit->resident_blocks ? waves_of(fit, blocks) : 1;
    double warps = (double)blocks * warps_in(fit->threads) / (BUSY_WARPS * fit->gpu->sm_count);
    double fill = slots > warps ? slots : warps;
    return fill < 1 ? (float)fill : 1;
}

static struct recorded_call guessed_wait(uint64_t from, uint64_t until)
{
    return (struct recorded_call){
        .call = SCRIPT_DEVSYNC, .made_at = from, .returned_at = until, .is_guess = true};
}

static void add_unmodelled(struct window *window, const struct stream *stream,
                           const struct event *event)
{
    struct unmodelled *work = &window->unmodelled[event->context];
    bool in_one = event->work.cuda_event == UNMODELLED_IN_STREAM &&
                  (!work->issued_at || work->stream == stream->id);
    *work = (struct unmodelled){event->time, in_one ? stream->id : 0};
    struct window_calls *noted = window->noted;
    if (noted && noted->context == event->context && noted->modelled_count > noted->call_count)
        noted->modelled_count = noted->call_count;
}

static void forget_awaited_work(struct unmodelled *work, const struct stream *stream,
                                const struct event *wait)
{
    bool covers = stream ? stream->id == work->stream : wait->kind == EVENT_DEVICE_SYNC;
    if (covers && work->issued_at <= wait->time - wait->wait.duration)
        *work = (struct unmodelled){0};
}

void window_add_work(struct window *window, const struct streams *streams,
                     const struct stream *stream, const struct event *event, enum stream_op op)
{
    if (op == OP_WAIT && event->work.cuda_event >= UNMODELLED_IN_CONTEXT) {
        add_unmodelled(window, stream, event);
        return;
    }
    bool marked = event->marker && event->marker >> MARKER_BITS == window->generation;
    if (marked && !window->noted)
        window->noted = open_calls(window, streams, event->context);
    struct window_calls *noted = window->noted;
    if (!noted || noted->full || noted->context != event->context)
        return;
    /* A kernel is loaded at its first launch, and loading waits for the whole device. */
    uint64_t previous =
        noted->call_count ? noted->calls[noted->call_count - 1].returned_at : event->time;
    if (op == OP_KERNEL && event->launch.configuration &&
        event->launch.configuration->key.kernel->runs[RAN_DIRECTLY] == 1 &&
        event->time - previous >= HIDDEN_WAIT_NS)
        append(noted, guessed_wait(previous, event->time - CALL_NS));
    bool has_event = op == OP_RECORD || op == OP_STAMP || op == OP_WAIT;
    append(noted, (struct recorded_call){
                      .call = SCRIPT_ENQUEUE,
                      .op = op,
                      .stream = stream_index(noted, stream),
                      .event = has_event ? event_index(noted, event->work.cuda_event) : 0,
                      .marker = marked ? event->marker & MARKER_MASK : 0,
                      .fill = fill_of(event, op),
                      .made_at = event->time - CALL_NS,
                      .returned_at = event->time,
                      .configuration = op == OP_KERNEL ? event->launch.configuration : NULL,
                  });
}

void window_add_slow_copy(struct window *window, const struct event *event)
{
    struct window_calls *noted = window->noted;
    if (!noted || noted->context != event->context || event->wait.duration < HIDDEN_WAIT_NS)
        return;
    size_t count = noted->call_count;
    if (!count || count == WINDOW_CALLS || noted->full)
        return;
    struct recorded_call copy = noted->calls[count - 1];
    if (copy.call != SCRIPT_ENQUEUE || copy.op == OP_KERNEL)
        return;
    noted->calls[count - 1] = guessed_wait(event->time - event->wait.duration, copy.made_at);
    append(noted, copy);
}

void window_add_wait(struct window *window, const struct stream *stream, const struct event *event)
{
    struct window_calls *noted = window->noted;
    bool for_event = event->kind == EVENT_EVENT_SYNC;
    forget_awaited_work(&window->unmodelled[event->context], stream, event);
    if (!noted || noted->full || (!for_event && noted->context != event->context))
        return;
    append(noted, (struct recorded_call){
                      .call = stream      ? SCRIPT_SYNC
                              : for_event ? SCRIPT_EVSYNC
                                          : SCRIPT_DEVSYNC,
                      .stream = stream ? stream_index(noted, stream) : 0,
                      .event = for_event ? event_index(noted, event->wait.cuda_event) : 0,
                      .made_at = event->time - event->wait.duration,
                      .returned_at = event->time,
                  });
}
