/* Streams and their events. */
#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/observers.h"
#include "shim/probes.h"
#include "shim/sampler.h"
#include "shim/session.h"

/* The driver cannot be asked whether an event has timing. One that is crowded out counts as not. */
static _Atomic(CUevent) timing_events[8192];

static _Atomic(CUevent) *timing_event(CUevent event)
{
    return &timing_events[hash_mix((uintptr_t)event) % COUNT_OF(timing_events)];
}

void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags, int priority)
{
    struct thread *thread = recorder_of(call);
    if (!thread || !stream)
        return;
    struct lane lane = {(uintptr_t)*stream, context_of_new_stream(thread, *stream)};
    struct event event = event_on(lane, EVENT_STREAM_CREATE);
    event.value = flags;
    event.extra = (uint32_t)priority;
    journal_add(thread, event);
    count_streams(1, !(flags & CU_STREAM_NON_BLOCKING));
    session_check_environment();
}

void on_green_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                            int priority)
{
    if (call->status == CUDA_SUCCESS)
        journal_note_gap(GAP_GREEN_CONTEXT);
    on_stream_create(call, stream, flags, priority);
}

/* Before the call, because another thread can be given the handle the moment that it returns. */
void before_stream_destroy(CUstream stream)
{
    struct thread *thread = session_started() ? this_thread() : NULL;
    hot.context_epoch++;
    captures_end_stream((uintptr_t)stream);
    if (thread && (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD)
        journal_add(thread,
                    event_on((struct lane){(uintptr_t)stream, NO_CONTEXT}, EVENT_STREAM_DESTROY));
}

void on_stream_destroy(const struct call *call)
{
    if (recorder_of(call))
        count_streams(-1, false);
}

void count_streams(int change, bool blocking)
{
    sampler_note_streams(change);
    probes_note_streams(change, blocking);
}

struct thread *record_work(const struct call *call, CUstream stream, enum stream_op op,
                           uint64_t value)
{
    struct thread *thread = recorder_of(call);
    if (!thread || is_captured(call, stream))
        return NULL;
    struct lane lane = lane_of(thread, call, stream);
    struct event event = event_on(lane, EVENT_WORK);
    event.extra = op;
    event.value = value;
    if (connections_pool(op) != POOL_NONE && op != OP_STAMP)
        event.probe = probe_follow(call, stream, lane);
    journal_add(thread, event);
    return thread;
}

void on_event_create(const struct call *call, const CUevent *event, unsigned flags)
{
    if (call->status != CUDA_SUCCESS || !event)
        return;
    if (!(flags & CU_EVENT_DISABLE_TIMING))
        *timing_event(*event) = *event;
    else if (*timing_event(*event) == *event)
        *timing_event(*event) = NULL;
}

void on_event_record(const struct call *call, CUevent event, CUstream stream)
{
    record_work(call, stream, *timing_event(event) == event ? OP_STAMP : OP_RECORD,
                (uintptr_t)event);
}
