/* The fake driver's streams, events and captures. Work takes real time, in first-in-first-out
 * queues. */
#include "tests/fake/fake.h"

static struct CUstream_st streams[8192];
static struct CUevent_st events[8192];
static struct CUgraph_st graphs[64];
static CUstream capturing; /* one capture at a time, in global mode */
static _Thread_local struct CUstream_st own_streams[FAKE_DEVICES];
static _Thread_local CUstreamCaptureMode capture_mode;

CUstream fake_stream(CUstream handle, bool per_thread)
{
    if (handle == CU_STREAM_PER_THREAD || (!handle && per_thread)) {
        CUstream own = &own_streams[fake_current() ? fake_current()->device : 0];
        own->context = fake_current();
        own->live = own->context;
        return own;
    }
    if (handle && handle != CU_STREAM_LEGACY)
        return handle;
    static struct CUstream_st none;
    return fake_current() ? &fake_current()->legacy : &none;
}

static void abandon_capture(void)
{
    capturing->capture = NULL;
    capturing = NULL;
}

void fake_end_streams(CUcontext context)
{
    if (capturing && capturing->context == context)
        abandon_capture();
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i].live &= streams[i].context != context;
        events[i].live &= events[i].context != context;
    }
}

bool fake_spoils_capture(CUstream stream)
{
    bool spoils = stream == &stream->context->legacy && capturing && !capturing->flags;
    if (spoils)
        capturing->capture_lost = true;
    return spoils;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint32_t blocked_channels(CUcontext context, enum stream_op op)
{
    const struct channel_pool *pool = &context->connections.pools[connections_pool(op)];
    uint64_t now = context->done_at ? fake_now() : 0;
    uint32_t blocked = 0;
    for (int i = 0; now && i < pool->count; i++)
        blocked |= (uint32_t)(context->head_free_at[pool->first + i] > now) << i;
    return blocked;
}

void fake_enqueue(CUstream stream, enum stream_op op, uint64_t duration)
{
    CUcontext context = stream->context;
    int channel = connections_use_knowing(&context->connections, &stream->assignment, op,
                                          blocked_channels(context, op));
    if (!duration && !context->done_at)
        return;
    bool blocking = !(stream->flags & CU_STREAM_NON_BLOCKING);
    uint64_t start = later(fake_now(), stream->done_at);
    if (blocking)
        start = later(start, stream == &context->legacy ? context->blocking_done_at
                                                        : context->legacy.done_at);
    context->head_free_at[channel] = start = later(start, context->head_free_at[channel]);
    stream->done_at = start + duration;
    context->done_at = later(context->done_at, stream->done_at);
    if (blocking)
        context->blocking_done_at = later(context->blocking_done_at, stream->done_at);
}

uint64_t fake_done_at(void *stream)
{
    return fake_stream(stream, false)->done_at;
}

static CUresult bring_forward(uint64_t from, uint64_t to)
{
    ENTER();
    CUcontext context = fake_current();
#define MOVE(time) ((time) -= (time) >= from ? from - to : 0)
    for (size_t i = 0; i < COUNT_OF(streams) && (streams[i].context || events[i].context); i++)
        MOVE(streams[i].done_at), MOVE(events[i].done_at);
    for (int i = 0; i < MAX_CHANNELS; i++)
        MOVE(context->head_free_at[i]);
    MOVE(context->legacy.done_at), MOVE(context->done_at), MOVE(context->blocking_done_at);
#undef MOVE
    context->done_at = later(context->done_at, context->legacy.done_at);
    return CUDA_SUCCESS;
}

void fake_bring_forward(uint64_t from, uint64_t to)
{
    bring_forward(from, to);
}

static CUresult create(CUstream *stream, CUcontext context, unsigned flags, int priority)
{
    if (!stream || !context || priority > 0)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = TAKE(streams);
    (*stream)->context = context;
    (*stream)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    ENTER();
    return create(stream, fake_current(), flags, priority);
}

CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx green, unsigned flags, int priority)
{
    ENTER();
    return create(stream, (CUcontext)green, flags, priority);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER();
    if (!stream || !stream->live)
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream == capturing)
        abandon_capture();
    connections_release(&stream->context->connections, &stream->assignment);
    stream->live = false;
    return CUDA_SUCCESS;
}

static CUstream queried(CUstream handle, bool per_thread)
{
    CUstream stream = fake_stream(handle, per_thread);
    fake_require(stream->live, "a dead stream was queried");
    return stream;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER();
    *context = queried(stream, false)->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER();
    stream = queried(stream, false);
    if (stream == &stream->context->legacy && capturing && !capturing->flags)
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

/* `stream` is NULL for a query of an event. */
static bool ruins_capture(CUstream stream)
{
    if (!capturing || (stream != capturing && capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED))
        return false;
    capturing->capture_lost = true;
    return true;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    ENTER();
    stream = queried(stream, false);
    *flags = stream->flags;
    return stream->capture && ruins_capture(stream)
               ? fake_fail(__func__, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, NULL)
               : fake_wait(__func__, 0);
}

static CUresult answer_query(const char *function, CUstream stream, uint64_t done_at)
{
    if (ruins_capture(stream))
        return fake_fail(function, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, NULL);
    CUresult fault = fake_wait(function, 0);
    if (fault)
        return fault;
    return done_at > fake_now() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER();
    stream = queried(stream, false);
    bool legacy = stream == &stream->context->legacy;
    return answer_query(__func__, stream,
                        legacy ? stream->context->blocking_done_at : stream->done_at);
}

static CUresult synchronise(CUstream stream, bool per_thread)
{
    ENTER();
    stream = fake_stream(stream, per_thread);
    if (!stream->live)
        return CUDA_ERROR_INVALID_HANDLE;
    bool legacy = stream == &stream->context->legacy;
    if (stream->capture && ruins_capture(stream))
        return fake_fail("cuStreamSynchronize", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                         "the stream is capturing");
    return fake_wait("cuStreamSynchronize",
                     legacy ? stream->context->blocking_done_at : stream->done_at);
}
BOTH_FORMS(cuStreamSynchronize, _ptsz, (CUstream stream), synchronise(stream, per_thread))

static CUresult begin_capture(CUstream stream, bool per_thread, CUstreamCaptureMode mode)
{
    ENTER();
    stream = fake_stream(stream, per_thread);
    if (capturing || mode != CU_STREAM_CAPTURE_MODE_GLOBAL || stream == &stream->context->legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    capturing = stream;
    stream->capture = TAKE(graphs);
    stream->capture_lost = false;
    return CUDA_SUCCESS;
}
BOTH_FORMS(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode),
           begin_capture(stream, per_thread, mode))

static CUresult end_capture(CUstream stream, bool per_thread, CUgraph *graph)
{
    ENTER();
    stream = fake_stream(stream, per_thread);
    if (stream != capturing)
        return CUDA_ERROR_ILLEGAL_STATE;
    *graph = stream->capture;
    stream->capture = NULL;
    capturing = NULL;
    fake_tally.lost_captures += stream->capture_lost;
    return stream->capture_lost ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}
BOTH_FORMS(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph *graph),
           end_capture(stream, per_thread, graph))

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER();
    *event = TAKE(events);
    (*event)->context = fake_current();
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER();
    event->live = false;
    return CUDA_SUCCESS;
}

static CUresult record(CUevent event, CUstream stream, bool per_thread)
{
    ENTER();
    stream = queried(stream, per_thread);
    fake_require(event->live && event->context == stream->context, "a foreign event was recorded");
    if (fake_spoils_capture(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (fake_has_slow_events)
        for (uint64_t until = fake_now() + 20000; fake_now() < until;)
            continue;
    fake_tally.event_records++;
    bool timing = !(event->flags & CU_EVENT_DISABLE_TIMING);
    fake_tally.stamps += timing;
    if (timing && !stream->capture)
        fake_enqueue(stream, OP_STAMP, 1);
    event->done_at = stream->done_at;
    return CUDA_SUCCESS;
}
BOTH_FORMS(cuEventRecord, _ptsz, (CUevent event, CUstream stream),
           record(event, stream, per_thread))

CUresult cuEventQuery(CUevent event)
{
    ENTER();
    fake_require(event->live, "a dead event was queried");
    return answer_query(__func__, NULL, event->done_at);
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER();
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    return fake_wait(__func__, event->done_at);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER();
    fake_require(start->live && end->live &&
                     !((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING),
                 "bad events were timed");
    *milliseconds = (float)(end->done_at - start->done_at) / 1e6F;
    return end->done_at > fake_now() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult wait_for(CUstream stream, CUevent event, unsigned flags, bool per_thread)
{
    ENTER();
    stream = queried(stream, per_thread);
    fake_tally.event_waits++;
    stream->done_at = later(stream->done_at, event->done_at);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
BOTH_FORMS(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
           wait_for(stream, event, flags, per_thread))
