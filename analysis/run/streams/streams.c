#include "analysis/run/streams/streams.h"

#include <stdlib.h>

static void end_stream(struct streams *streams, struct stream *stream)
{
    struct context *context = streams->contexts[stream->key.context];
    connections_release(&context->connections, &stream->assignment);
    context->stream_count--;
    trail_free(&stream->trail, &streams->trail_steps);
    streams->side_streams[stream->device] -= stream->key.handle != LEGACY_STREAM;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds the stream, so it exists
    HASH_DEL(streams->live, stream);
    streams->recent = NULL;
    if (streams->ended_count < MAX_ENDED_STREAMS) {
        stream->next_ended = streams->ended;
        streams->ended = stream;
        streams->ended_count++;
        return;
    }
    streams->other.launches += stream->launches;
    streams->other.syncs += stream->syncs;
    streams->other.blocked_ns += stream->blocked_ns;
    free(stream);
}

void streams_end_context(struct streams *streams, unsigned context)
{
    struct stream *stream;
    struct stream *next;
    HASH_ITER (hh, streams->live, stream, next)
        if (stream->key.context == context)
            end_stream(streams, stream);
    free(streams->contexts[context]);
    streams->contexts[context] = NULL;
}

static void list_gpu(struct streams *streams, const struct gpu *gpu)
{
    for (size_t i = 0; i < streams->gpu_count; i++)
        if (streams->gpus[i] == gpu)
            return;
    if (streams->gpu_count < MAX_GPUS)
        streams->gpus[streams->gpu_count++] = gpu;
}

void streams_start_context(struct streams *streams, unsigned context, const struct gpu *gpu)
{
    list_gpu(streams, gpu);
    streams_end_context(streams, context);
    struct context *started = calloc(1, sizeof(*started));
    if (!started)
        return;
    started->gpu = gpu;
    connections_start(&started->connections, streams->connection_count,
                      streams->copy_connection_count);
    streams->contexts[context] = started;
}

struct stream *streams_find(const struct streams *streams, struct stream_key key)
{
    struct stream *stream;
    HASH_FIND_KEY(streams->live, &key, stream);
    return stream;
}

static struct stream *add_stream(struct streams *streams, struct stream_key key)
{
    struct context *context = streams->contexts[key.context];
    if (!context || HASH_COUNT(streams->live) >= MAX_LIVE_STREAMS)
        return NULL;
    struct stream *stream = calloc(1, sizeof(*stream));
    if (!stream)
        return NULL;
    stream->key = key;
    HASH_ADD_KEY(streams->live, stream);
    if (!HASH_HOLDS(stream)) {
        free(stream);
        return NULL;
    }
    context->stream_count++;
    streams->side_streams[context->gpu->ordinal] += key.handle != LEGACY_STREAM;
    stream->id = ++streams->seen;
    stream->device = context->gpu->ordinal;
    stream->connection = -1;
    stream->assignment.legacy = key.handle == LEGACY_STREAM;
    return stream;
}

struct stream *streams_get(struct streams *streams, unsigned context, uintptr_t handle)
{
    struct stream *stream = streams->recent;
    if (stream && stream->key.handle == handle && stream->key.context == context)
        return stream;
    struct stream_key key = {context, handle};
    stream = streams_find(streams, key);
    streams->recent = stream ? stream : add_stream(streams, key);
    if (streams->recent)
        return streams->recent;
    streams->untracked++;
    return &streams->other;
}

void streams_destroy(struct streams *streams, unsigned context, uintptr_t handle)
{
    unsigned first = context == NO_CONTEXT ? 0 : context;
    unsigned last = context == NO_CONTEXT ? MAX_CONTEXTS - 1 : context;
    for (context = first; context <= last; context++) {
        struct stream_key key = {context, handle};
        struct stream *stream = streams->contexts[context] ? streams_find(streams, key) : NULL;
        if (stream)
            end_stream(streams, stream);
    }
}

void streams_create(struct streams *streams, const struct event *event)
{
    /* If the handle is still listed, its last owner was destroyed out of sight. */
    streams_destroy(streams, event->context, event->stream.handle);
    struct stream *stream = streams_get(streams, event->context, event->stream.handle);
    if (stream == &streams->other)
        return;
    stream->creation_seen = true;
    stream->non_blocking = event->stream.non_blocking;
    stream->priority = event->stream.priority;
}

bool stream_is_blocking(const struct stream *stream)
{
    return stream->creation_seen ? !stream->non_blocking : is_per_thread_stream(stream->key.handle);
}

bool stream_may_be_busy(const struct streams *streams, const struct stream *stream)
{
    const struct context *context = streams->contexts[stream->key.context];
    return stream->last_issue > stream->finished && stream->last_issue > context->finished;
}

void streams_issue(struct streams *streams, struct stream *stream, enum stream_op op,
                   unsigned thread, uint64_t time)
{
    struct context *context = streams->contexts[stream->key.context];
    int channel = connections_use(&context->connections, &stream->assignment, op);
    if (channel < 0)
        return;
    stream->last_issue = ++context->issued;
    stream->threads |= UINT64_C(1) << thread % 64;
    stream->used_at = time;
    if (!stream->assignment.legacy && op != OP_STAMP)
        context->side_work_at = time;
    if (channel >= streams->connection_count)
        return;
    struct stream_key *last_user = &context->last_user[channel];
    if (last_user->handle != stream->key.handle) {
        const struct stream *other = streams_find(streams, *last_user);
        streams->shared_issues += other && stream_may_be_busy(streams, other) &&
                                  context->stream_count > (unsigned)streams->connection_count;
        *last_user = stream->key;
    }
    stream->connection = channel;
    stream->connections |= 1U << channel;
}

static bool mostly_fills(const struct stream *stream)
{
    return stream->filling_launches * 2 > stream->launches;
}

struct busy_streams streams_busy(const struct streams *streams, unsigned context, unsigned thread)
{
    struct busy_streams busy = {0};
    for (const struct stream *stream = streams->live; stream; stream = stream->hh.next) {
        if (stream->key.context != context || !stream_may_be_busy(streams, stream))
            continue;
        bool own = stream->threads >> thread % 64 & 1;
        busy.own += own;
        busy.foreign += !own;
        busy.an_id = own ? stream->id : busy.an_id;
        busy.fills_the_gpu = own ? mostly_fills(stream) : busy.fills_the_gpu;
    }
    return busy;
}

void streams_count_used(const struct streams *streams, uint64_t since,
                        unsigned counts[MAX_CONTEXTS])
{
    memset(counts, 0, MAX_CONTEXTS * sizeof(*counts));
    for (const struct stream *stream = streams->live; stream; stream = stream->hh.next)
        counts[stream->key.context] += stream->used_at && stream->used_at >= since;
}

static uint64_t side_work_at(const struct streams *streams, unsigned context)
{
    return streams->contexts[context] ? streams->contexts[context]->side_work_at : 0;
}

void streams_mark_at_work(const struct streams *streams, uint64_t span, bool at_work[MAX_CONTEXTS])
{
    uint64_t latest = 0;
    for (unsigned context = 0; context < MAX_CONTEXTS; context++)
        latest = side_work_at(streams, context) > latest ? side_work_at(streams, context) : latest;
    for (unsigned context = 0; context < MAX_CONTEXTS; context++) {
        uint64_t at = side_work_at(streams, context);
        at_work[context] = at && at + span >= latest;
    }
}

static void count_if_filling(const struct stream *stream, size_t counts[MAX_GPUS], size_t *most)
{
    counts[stream->device] += stream->creation_seen && mostly_fills(stream);
    *most = counts[stream->device] > *most ? counts[stream->device] : *most;
}

size_t streams_filling(const struct streams *streams)
{
    size_t counts[MAX_GPUS] = {0};
    size_t most = 0;
    for (const struct stream *stream = streams->live; stream; stream = stream->hh.next)
        count_if_filling(stream, counts, &most);
    for (const struct stream *stream = streams->ended; stream; stream = stream->next_ended)
        count_if_filling(stream, counts, &most);
    return most;
}
