#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/observers.h"
#include "shim/session.h"

/* May be too high, which costs only time; never too low. */
atomic_int open_captures;

void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags, int priority)
{
    struct thread *thread = recorder_of(call);
    if (!thread || !stream)
        return;
    /* Asked afresh, since a stream that went with its context may have had this handle. */
    struct lane lane = {(uintptr_t)*stream, context_look_up(thread, *stream, NULL)};
    struct event event = event_on(lane, EVENT_STREAM_CREATE);
    event.value = (uint64_t)flags << 32 | (uint32_t)priority;
    journal_add(thread, event);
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
    context_epoch++;
    if (thread && (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD)
        journal_add(thread,
                    event_on((struct lane){(uintptr_t)stream, NO_CONTEXT}, EVENT_STREAM_DESTROY));
}

void before_capture(void)
{
    open_captures++;
}

void on_capture_begin(const struct call *call)
{
    if (call->status != CUDA_SUCCESS)
        open_captures--;
}

/* Other errors, such as ending from the wrong thread, may leave the capture open. */
void on_capture_end(const struct call *call)
{
    if (call->status != CUDA_SUCCESS && call->status != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED &&
        call->status != CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return;
    int open = open_captures;
    while (open > 0 && !atomic_compare_exchange_weak(&open_captures, &open, open - 1))
        continue;
}

bool ask_if_capturing(const struct call *call, CUstream stream)
{
    /* The legacy stream cannot capture, and asking it during another's capture is an error. */
    CUstreamCaptureStatus status;
    stream = explicit_stream(call, stream);
    return stream != CU_STREAM_LEGACY && ASK(cuStreamIsCapturing, stream, &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
