/* From a window's sightings to durations and delays, and from those to the stream rules. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/core/ledger.h"
#include "analysis/core/recording.h"
#include "analysis/core/stream_rules.h"

/* Tags are indices of calls, from 1. */
struct judging {
    struct recording *recording;
    const struct sighting *sightings;
    void (*name_of)(struct text *, const struct kernel *);
    struct timeline timeline;
    struct timeline_mark events[WINDOW_EVENTS];
    struct timeline_result results[WINDOW_CALLS];
    double doubts_us[WINDOW_CALLS + 1];
    struct script_line lines[WINDOW_STREAMS + 2 * WINDOW_CALLS];
    size_t line_count;
};

static double micros_into(const struct recording *recording, uint64_t time)
{
    uint64_t origin = recording->calls[0].made_at;
    return time > origin ? (double)(time - origin) / 1000 : 0;
}

static struct timeline_op op_at(struct judging *judging, size_t index)
{
    struct recording *recording = judging->recording;
    const struct recorded_call *call = &recording->calls[index];
    return (struct timeline_op){call->op,
                                &recording->streams[call->stream],
                                &judging->events[call->event],
                                micros_into(recording, call->made_at),
                                call->fill,
                                index + 1};
}

/*
 * Work is taken to end when it was last seen running, so nothing is blamed on a blocker that had
 * finished, however late a poll comes. The later sighting serves only to refute the model's start.
 */
static void play_work(struct judging *judging, size_t index)
{
    const struct recording *recording = judging->recording;
    unsigned probe = recording->calls[index].probe;
    struct sighting seen = probe ? judging->sightings[probe - 1] : (struct sighting){0};
    struct timeline_op op = op_at(judging, index);
    struct timeline_result *result = &judging->results[index];
    *result = timeline_begin(&judging->timeline, &op);
    double running = micros_into(recording, seen.running_at);
    double done = seen.done_at ? micros_into(recording, seen.done_at) : result->start_us;
    double earliest = done < result->start_us ? done : result->start_us;
    double end = running > earliest ? running : earliest;
    timeline_end(&judging->timeline, &op, result, end);
    judging->doubts_us[index + 1] = done > end ? done - end : 0;
}

static int64_t script_stream(const struct timeline_stream *stream)
{
    return stream->seat.legacy ? SCRIPT_LEGACY_STREAM : stream->id;
}

static void write_call(struct judging *judging, size_t index)
{
    const struct recording *recording = judging->recording;
    const struct recorded_call *call = &recording->calls[index];
    const struct timeline_result *result = &judging->results[index];
    judging->lines[judging->line_count++] = (struct script_line){
        .call = call->call,
        .op = call->op,
        .stream = script_stream(&recording->streams[call->stream]),
        .event = call->event,
        .micros = result->end_us - result->start_us,
        .fill = call->fill,
        .has_host_us = true,
        .host_us = micros_into(recording, call->made_at),
    };
    /* The wait's length is the model's to say, but the host's time after it is as it was. */
    if (call->call != SCRIPT_ENQUEUE)
        judging->lines[judging->line_count++] =
            (struct script_line){SCRIPT_SLEEP, .has_host_us = true,
                                 .host_us = micros_into(recording, call->returned_at)};
}

static void play(struct judging *judging)
{
    const struct recording *recording = judging->recording;
    timeline_start(&judging->timeline, &recording->connections);
    for (size_t i = 0; i < recording->stream_count; i++)
        if (!recording->streams[i].seat.legacy)
            judging->lines[judging->line_count++] = (struct script_line){
                SCRIPT_CREATE, .stream = recording->streams[i].id, .has_host_us = true,
                .non_blocking = !recording->streams[i].blocking};
    for (size_t i = 0; i < recording->judged_count; i++) {
        if (recording->calls[i].call == SCRIPT_ENQUEUE)
            play_work(judging, i);
        write_call(judging, i);
    }
}

static const struct kernel *kernel_of(const struct recorded_call *call)
{
    return call->shape ? call->shape->key.kernel : NULL;
}

static void describe(const void *subject, uint64_t tag, struct text *out)
{
    const struct judging *judging = subject;
    const struct recorded_call *call = &judging->recording->calls[tag - 1];
    const struct timeline_stream *stream = &judging->recording->streams[call->stream];
    if (call->shape)
        judging->name_of(out, kernel_of(call));
    else
        text_add(out, stream_op_words(call->op));
    if (stream->seat.legacy)
        text_add(out, " on the legacy stream");
    else
        text_addf(out, " on stream %" PRId64, stream->id);
}

static void keep_hold(struct window *window, const struct recording *recording, size_t index,
                      const struct timeline_result *result)
{
    const struct recorded_call *call = &recording->calls[index];
    struct hold new_hold = {(uint64_t)recording->streams[call->stream].id,
                            (uint64_t)result->head.stream, result->channel,
                            .kernel = kernel_of(call),
                            .behind_kernel = kernel_of(&recording->calls[result->head.tag - 1])};
    struct hold *hold = window->holds;
    struct hold *end = hold + window->hold_count;
    while (hold < end &&
           (hold->stream != new_hold.stream || hold->behind_stream != new_hold.behind_stream))
        hold++;
    if (hold == window->holds + MAX_HOLDS)
        return;
    if (hold == end)
        window->holds[window->hold_count++] = new_hold;
    hold->count++;
    hold->ns += (uint64_t)(result->held_us * 1000);
}

static void gather_delays(struct window *window, struct judging *judging, struct delays *delays)
{
    for (size_t i = 0; i < judging->recording->judged_count; i++) {
        struct timeline_result *result = &judging->results[i];
        if (judging->recording->calls[i].call != SCRIPT_ENQUEUE)
            continue;
        struct timeline_op op = op_at(judging, i);
        uint64_t held_before = delays[DELAY_HELD].count;
        result->had_room = timeline_had_room(&judging->timeline, &op, result);
        delays_add(delays, op.tag, result, judging->doubts_us[result->waits_for.tag]);
        if (delays[DELAY_HELD].count > held_before)
            keep_hold(window, judging->recording, i, result);
    }
}

static void propose(struct ledger *ledger, const struct stream_verdict *one,
                    const struct site *site)
{
    struct finding *finding = findings_propose(&ledger->findings, &one->verdict, NULL, 0,
                                               &(struct example){.site = site});
    if (!finding)
        return;
    finding->count = (finding->windows ? finding->count : 0) + one->count;
    finding->windows++;
    finding->time_ns += (uint64_t)(one->saving_us * 1000);
}

static const struct site *site_of(const struct judging *judging, const struct stream_case *one,
                                  enum rule rule)
{
    const struct delay *worst = &one->delays[rule == RULE_PRIORITY_INVERSION       ? DELAY_INVERTED
                                             : rule == RULE_DEFAULT_STREAM_BARRIER ? DELAY_BARRIER
                                                                                   : DELAY_HELD]
                                     .worst;
    if (!worst->tag)
        return NULL;
    const struct recorded_call *calls = judging->recording->calls;
    /* For a barrier, the place to change is the legacy stream's side. */
    bool blame_other = rule == RULE_DEFAULT_STREAM_BARRIER &&
                       !judging->recording->streams[calls[worst->tag - 1].stream].seat.legacy;
    const struct shape *shape = calls[(blame_other ? worst->behind_tag : worst->tag) - 1].shape;
    return shape ? shape->site : NULL;
}

static void judge(struct ledger *ledger, struct judging *judging)
{
    play(judging);
    struct stream_case one = {judging->lines,
                              judging->line_count,
                              ledger->setup.connections,
                              ledger->setup.copy_connections,
                              ledger->setup.thresholds.gain,
                              describe,
                              judging};
    gather_delays(&ledger->window, judging, one.delays);
    ledger->window.watched_ns += (uint64_t)(judging->timeline.end_us * 1000);
    struct stream_verdict verdicts[STREAM_VERDICTS];
    size_t count = stream_rules_judge(&one, verdicts);
    for (size_t i = 0; i < count; i++)
        propose(ledger, &verdicts[i], site_of(judging, &one, verdicts[i].verdict.rule));
}

void window_finish(struct ledger *ledger, const struct sighting sightings[WINDOW_PROBES],
                   void (*name_of)(struct text *, const struct kernel *))
{
    struct window *window = &ledger->window;
    struct judging *judging = window->recording ? calloc(1, sizeof(*judging)) : NULL;
    if (judging) {
        judging->recording = window->recording;
        judging->sightings = sightings;
        judging->name_of = name_of;
        judge(ledger, judging);
    }
    free(judging);
    free(window->recording);
    window->recording = NULL;
    window->generation = (window->generation + 1) % GENERATIONS;
}
