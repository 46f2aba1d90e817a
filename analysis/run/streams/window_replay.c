#include "analysis/run/streams/window_replay.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/short_names.h"
#include "analysis/run/streams/holds.h"

/* Tags are indices of calls, from 1. */
struct playback {
    struct window_calls *noted;
    const struct work_end *work_ends;

    struct timeline timeline;
    struct timeline_mark events[WINDOW_EVENTS];
    struct timeline_result results[WINDOW_CALLS];
    double doubts_us[WINDOW_CALLS + 1];
    struct script_line lines[WINDOW_STREAMS + 2 * WINDOW_CALLS];
    size_t line_count;
    struct kept_work work[WINDOW_MARKERS];
    double modelled_us; /* until the work that can be judged had ended */
};

static double micros_into(const struct window_calls *noted, uint64_t time)
{
    uint64_t origin = noted->calls[0].made_at;
    return time > origin ? (double)(time - origin) / 1000 : 0;
}

static struct timeline_op op_at(struct playback *playback, size_t index)
{
    struct window_calls *noted = playback->noted;
    const struct recorded_call *call = &noted->calls[index];
    return (struct timeline_op){call->op,
                                &noted->streams[call->stream],
                                &playback->events[call->event],
                                micros_into(noted, call->made_at),
                                call->fill,
                                index + 1};
}

/*
 * Work is taken to end when it was last seen running, so nothing is blamed on a blocker that had
 * finished, however late a poll comes. The later end time serves only to refute the model's start.
 */
static void play_work(struct playback *playback, size_t index)
{
    const struct window_calls *noted = playback->noted;
    unsigned marker = noted->calls[index].marker;
    struct work_end seen = marker ? playback->work_ends[marker - 1] : (struct work_end){0};
    struct timeline_op op = op_at(playback, index);
    struct timeline_result *result = &playback->results[index];
    *result = timeline_begin(&playback->timeline, &op);
    double running = micros_into(noted, seen.running_at);
    double done = seen.done_at ? micros_into(noted, seen.done_at) : result->start_us;
    double earliest = done < result->start_us ? done : result->start_us;
    double end = running > earliest ? running : earliest;
    timeline_end(&playback->timeline, &op, result, end);
    playback->doubts_us[index + 1] = done > end ? done - end : 0;
}

static int64_t script_stream(const struct timeline_stream *stream)
{
    return stream->assignment.legacy ? SCRIPT_LEGACY_STREAM : stream->id;
}

static void write_call(struct playback *playback, size_t index)
{
    const struct window_calls *noted = playback->noted;
    const struct recorded_call *call = &noted->calls[index];
    const struct timeline_result *result = &playback->results[index];
    playback->lines[playback->line_count++] = (struct script_line){
        .call = call->call,
        .op = call->op,
        .stream = script_stream(&noted->streams[call->stream]),
        .event = call->event,
        .micros = result->end_us - result->start_us,
        .fill = call->fill,
        .has_host_us = true,
        .host_us = micros_into(noted, call->made_at),
    };
    /* The wait's length is the model's to say, but the host's time after it is as it was. */
    if (call->call != SCRIPT_ENQUEUE)
        playback->lines[playback->line_count++] = (struct script_line){
            SCRIPT_SLEEP, .has_host_us = true, .host_us = micros_into(noted, call->returned_at)};
}

static bool ended_with_the_gpu(const struct playback *playback, const struct recorded_call *call)
{
    enum {
        SLACK_US = 2500
    };
    double after_us = micros_into(playback->noted, call->returned_at) - playback->timeline.end_us;
    return after_us >= 0 && after_us < SLACK_US &&
           playback->timeline.end_us > micros_into(playback->noted, call->made_at);
}

static void play(struct playback *playback)
{
    const struct window_calls *noted = playback->noted;
    timeline_start(&playback->timeline, &noted->connections);
    for (size_t i = 0; i < noted->stream_count; i++)
        if (!noted->streams[i].assignment.legacy)
            playback->lines[playback->line_count++] = (struct script_line){
                SCRIPT_CREATE, .stream = noted->streams[i].id, .has_host_us = true,
                .non_blocking = !noted->streams[i].blocking};
    for (size_t i = 0; i < noted->judged_count; i++) {
        if (noted->calls[i].call == SCRIPT_ENQUEUE)
            play_work(playback, i);
        if (i >= noted->modelled_count)
            continue;
        playback->modelled_us = playback->timeline.end_us;
        if (!noted->calls[i].is_guess || ended_with_the_gpu(playback, &noted->calls[i]))
            write_call(playback, i);
    }
}

static const struct kernel *kernel_of(const struct recorded_call *call)
{
    return call->configuration ? call->configuration->key.kernel : NULL;
}

static void describe(const void *subject, uint64_t tag, struct text *out)
{
    const struct playback *playback = subject;
    const struct recorded_call *call = &playback->noted->calls[tag - 1];
    const struct timeline_stream *stream = &playback->noted->streams[call->stream];
    if (call->configuration)
        name_add_short(out, kernel_name(kernel_of(call)));
    else
        text_add(out, stream_op_words(call->op));
    if (stream->assignment.legacy)
        text_add(out, " on the legacy stream");
    else
        text_addf(out, " on stream %" PRId64, stream->id);
}

static void keep_hold(struct run *run, const struct window_calls *noted, size_t index,
                      const struct timeline_result *result)
{
    const struct recorded_call *call = &noted->calls[index];
    struct hold new_hold = {(uint64_t)noted->streams[call->stream].id,
                            (uint64_t)result->head.stream,
                            result->channel,
                            1,
                            (uint64_t)(result->held_us * 1000),
                            .kernel = kernel_of(call),
                            .behind_kernel = kernel_of(&noted->calls[result->head.tag - 1])};
    holds_add(&run->window, &run->streams, new_hold);
}

/* Returns whether the model also saw a wait where it cannot be trusted. */
static bool gather_delays(struct run *run, struct playback *playback, struct delays *delays)
{
    struct delays doubtful[DELAY_KINDS] = {0};
    holds_note_ended_streams(&run->window, &run->streams);
    for (size_t i = 0; i < playback->noted->judged_count; i++) {
        struct timeline_result *result = &playback->results[i];
        if (playback->noted->calls[i].call != SCRIPT_ENQUEUE)
            continue;
        struct timeline_op op = op_at(playback, i);
        uint64_t held_before = delays[DELAY_HELD].count;
        result->had_room = timeline_had_room(&playback->timeline, &op, result);
        delays_add(i < playback->noted->modelled_count ? delays : doubtful, op.tag,
                   op.stream->assignment.legacy, result,
                   playback->doubts_us[result->waits_for.tag]);
        if (delays[DELAY_HELD].count > held_before)
            keep_hold(run, playback->noted, i, result);
    }
    return doubtful[DELAY_HELD].count || doubtful[DELAY_INVERTED].count ||
           doubtful[DELAY_BARRIER].count;
}

static uint64_t nanos(double micros)
{
    return scaled(MICROSECOND, micros);
}

/* Its delays are those that the rules believe. */
static struct kept_work work_at(const struct playback *playback, size_t index)
{
    const struct window_calls *noted = playback->noted;
    const struct recorded_call *call = &noted->calls[index];
    const struct timeline_result *result = &playback->results[index];
    struct delays delays[DELAY_KINDS] = {0};
    delays_add(delays, index + 1, false, result, playback->doubts_us[result->waits_for.tag]);
    return (struct kept_work){
        .kernel = kernel_of(call),
        .op = call->op,
        .connection = result->channel,
        .stream = (uint64_t)noted->streams[call->stream].id,
        .behind_stream = (uint64_t)result->head.stream,
        .started_at = noted->calls[0].made_at + nanos(result->start_us),
        .running_at = noted->calls[0].made_at + nanos(result->end_us),
        .done_at = playback->work_ends[call->marker - 1].done_at,
        .held_ns = nanos(delays[DELAY_HELD].total_us + delays[DELAY_HELD_FULL].total_us),
        .barrier_ns = nanos(delays[DELAY_BARRIER].total_us),
    };
}

static void keep_work(struct run *run, struct playback *playback)
{
    const struct window_calls *noted = playback->noted;
    const struct context *context = run->streams.contexts[noted->context];
    size_t count = 0;
    for (size_t i = 0; i < shorter(noted->judged_count, noted->modelled_count); i++)
        if (noted->calls[i].marker && playback->results[i].channel >= 0 && count < WINDOW_MARKERS)
            playback->work[count++] = work_at(playback, i);
    kept_windows_offer(&run->window.kept, context ? context->gpu->ordinal : 0,
                       noted->calls[0].made_at, playback->work, count);
}

/* A stream ends in order, so unmodelled work is over once what followed it has been seen to end. */
static void forget_ended_work(struct unmodelled *work, const struct playback *playback)
{
    const struct window_calls *noted = playback->noted;
    bool followed = false;
    for (size_t i = 0; i < noted->judged_count; i++) {
        const struct recorded_call *call = &noted->calls[i];
        if (call->marker && !playback->work_ends[call->marker - 1].done_at)
            return;
        followed |=
            call->marker && call->returned_at > work->issued_at &&
            (work->stream ? (uint64_t)noted->streams[call->stream].id == work->stream : i == 0);
    }
    if (followed)
        *work = (struct unmodelled){0};
}

static const struct site *site_of(const void *subject, uint64_t tag)
{
    const struct playback *playback = subject;
    const struct configuration *configuration = playback->noted->calls[tag - 1].configuration;
    return configuration ? configuration->site : NULL;
}

void window_finish(struct run *run, const struct work_end work_ends[WINDOW_MARKERS],
                   void (*judge)(void *data, const struct stream_case *one), void *data)
{
    struct window *window = &run->window;
    struct playback *playback = window->noted ? calloc(1, sizeof(*playback)) : NULL;
    if (playback) {
        playback->noted = window->noted;
        playback->work_ends = work_ends;
        play(playback);
        struct stream_case one = {playback->lines,
                                  playback->line_count,
                                  run->setup.connections,
                                  run->setup.copy_connections,
                                  describe,
                                  site_of,
                                  playback};
        run->gaps[GAP_UNJUDGED_WINDOWS] += gather_delays(run, playback, one.delays);
        keep_work(run, playback);
        forget_ended_work(&window->unmodelled[window->noted->context], playback);
        window->watched_ns += (uint64_t)(playback->modelled_us * 1000);
        judge(data, &one);
    }
    free(playback);
    free(window->noted);
    window->noted = NULL;
    window->generation = (window->generation + 1) % GENERATIONS;
}
