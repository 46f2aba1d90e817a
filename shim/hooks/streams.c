#include "shim/hooks/streams.h"

#include "shim/driver/pause.h"
#include "shim/hooks/environment.h"
#include "shim/process/gaps.h"
#include "shim/process/lifecycle.h"
#include "shim/timing/fault_marks.h"
#include "shim/timing/markers.h"
#include "shim/timing/tracing.h"
#include "shim/track/queue.h"
#include "shim/track/stream_use.h"

/* The driver cannot be asked whether an event has timing. One that is crowded out counts as not. */
static _Atomic(CUevent) timing_events[8192];

static _Atomic(CUevent) *timing_event(CUevent event)
{
    return &timing_events[hash_place((uintptr_t)event, COUNT_OF(timing_events))];
}

void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags, int priority)
{
    struct thread *thread = recorder_of(call);
    if (!thread || !stream)
        return;
    bool non_blocking = flags & CU_STREAM_NON_BLOCKING;
    uint8_t context = (uint8_t)context_of_new_stream(thread, *stream, !non_blocking);
    queue_add(thread, (struct event){.stream = {(uintptr_t)*stream, priority, non_blocking},
                                     EVENT_STREAM_CREATE,
                                     context});
    environment_check_sometimes();
}

/* Before the call, because another thread can be given the handle the moment that it returns. */
void before_stream_destroy(CUstream stream)
{
    struct thread *thread = session_started() ? this_thread() : NULL;
    hot.context_epoch++;
    captures_end_stream((uintptr_t)stream);
    note_stream_end((uintptr_t)stream);
    fault_marks_end_stream((uintptr_t)stream);
    if (stream)
        await_query_of(stream);
    if (thread && (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD)
        queue_add(thread,
                  (struct event){.stream = {(uintptr_t)stream}, EVENT_STREAM_DESTROY, NO_CONTEXT});
}

struct event *begin_work(const struct call *call, CUstream stream, enum stream_op op, bool has_wait)
{
    struct thread *thread = recorder_of(call);
    if (!thread || is_captured(call, stream))
        return NULL;
    struct stream_ref ref = resolve_stream(thread, call, stream);
    bool is_marked = hot.window && connections_pool(op) != POOL_NONE && op != OP_STAMP;
    uint16_t marker = is_marked ? marker_follow(call, stream, ref) : 0;
    bool is_traced = op <= OP_GRAPH && hot.traced;
    if (is_traced)
        trace_work(thread, call, !has_wait);
    /* Like a warm launch, work needs only its order, unless it ends a gap or is being timed. */
    uint64_t ticks = op > OP_GRAPH || is_traced || hot.window ? clock_ticks() : 0;
    struct event *event = queue_next(thread);
    *event = (struct event){ticks, .work = {ref.stream, op, .has_wait = has_wait}, EVENT_WORK,
                            (uint8_t)ref.context, marker};
    return event;
}

void end_work(const struct event *event, uint64_t ticks)
{
    bool runs = event->work.op <= OP_GRAPH;
    ticks = ticks ? ticks : event->time;
    if (ticks || event->work.ticket)
        queue_commit_stamped(local.thread, ticks ? ticks : clock_ticks());
    else
        queue_commit_unstamped(local.thread);
    if (runs)
        trace_work_done();
}

/* Returns whether it was recorded. */
static bool record_order(const struct call *call, CUstream stream, enum stream_op op,
                         uintptr_t cuda_event)
{
    struct event *event = begin_work(call, stream, op, false);
    if (!event)
        return false;
    event->work.cuda_event = cuda_event;
    end_work(event, 0);
    return true;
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
    enum stream_op op = *timing_event(event) == event ? OP_STAMP : OP_RECORD;
    record_order(call, stream, op, (uintptr_t)event);
}

void on_event_wait(const struct call *call, CUevent event, CUstream stream)
{
    record_order(call, stream, OP_WAIT, (uintptr_t)event);
}

void on_unmodelled_work(const struct call *call, CUstream stream)
{
    if (record_order(call, stream, OP_WAIT, UNMODELLED_IN_STREAM))
        note_gap(GAP_UNMODELLED);
}

void on_prefetch(const struct call *call, CUstream stream)
{
    struct event *event = begin_work(call, stream, OP_WAIT, false);
    if (!event)
        return;
    event->work.cuda_event = UNMODELLED_IN_STREAM;
    event->work.prefetches = true;
    end_work(event, 0);
    note_gap(GAP_UNMODELLED);
}

void on_signal(const struct call *call, CUstream stream)
{
    struct event *event = begin_work(call, stream, OP_WAIT, false);
    if (!event)
        return;
    event->work.cuda_event = UNMODELLED_IN_STREAM;
    event->work.may_run_host_code = true;
    end_work(event, 0);
}

/* It concerns every stream of the context, and the legacy one stands for them. */
void on_context_event(const struct call *call, CUcontext context)
{
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    unsigned number = context ? context_of(thread, NULL, context) : current_context(thread);
    struct work_event work = {LEGACY_STREAM, OP_WAIT, .cuda_event = UNMODELLED_IN_CONTEXT};
    queue_add(thread, (struct event){.work = work, EVENT_WORK, (uint8_t)number});
    note_gap(GAP_UNMODELLED);
}

void on_green_context_event(const struct call *call, CUgreenCtx green)
{
    CUcontext context;
    if (call->status == CUDA_SUCCESS)
        on_context_event(call, ASK(cuCtxFromGreenCtx, &context, green) ? context : NULL);
}

void on_graphics_capture_begin(const struct call *call, CUstream stream)
{
    on_other_capture_begin(call, stream);
    record_order(call, stream, OP_WAIT, UNMODELLED_IN_CONTEXT);
}

void on_graphics_capture_end(const struct call *call, CUstream stream)
{
    on_capture_end(call, stream);
    if (record_order(call, stream, OP_WAIT, UNMODELLED_IN_CONTEXT))
        note_gap(GAP_UNMODELLED);
}
