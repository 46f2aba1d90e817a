#include "analysis/core/streams.h"

#include <inttypes.h>
#include <stdlib.h>

static void end_stream(struct streams *streams, struct stream *stream)
{
    struct context *context = streams->contexts[stream->key.context];
    connections_release(&context->connections, &stream->seat);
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
    connections_start(&started->connections, streams->connection_count, 0);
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
    const struct context *context = streams->contexts[key.context];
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
    stream->id = ++streams->seen;
    stream->device = context->gpu->ordinal;
    stream->connection = -1;
    stream->seat.legacy = key.handle == LEGACY_STREAM;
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
    streams_destroy(streams, event->context, event->stream);
    struct stream *stream = streams_get(streams, event->context, event->stream);
    if (stream == &streams->other)
        return;
    stream->creation_seen = true;
    stream->non_blocking = event->value >> 32 & 1;
    stream->priority = (int32_t)(uint32_t)event->value;
}

struct word stream_word(const struct stream *stream)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    if (stream->key.handle == LEGACY_STREAM)
        text_add(&text, "the legacy stream");
    else if (stream->id)
        text_addf(&text, "stream %" PRIu64, stream->id);
    else
        text_add(&text, "an untracked stream");
    return word;
}
